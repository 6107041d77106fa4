"""Turning the environment into settings."""
