"""The registry's public pages and its feed."""
