"""Asking a model at an OpenAI-compatible endpoint."""
