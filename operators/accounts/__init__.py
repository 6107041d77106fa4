"""Signing up and in, and changing an address or password, on top of allauth."""
