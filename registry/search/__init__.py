"""Listing, filtering and searching records."""
