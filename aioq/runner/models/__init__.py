"""Asking any kind of model: an endpoint, a Python function or a baseline."""
