"""Checking one record, or auditing a whole registry."""
