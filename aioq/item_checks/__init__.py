"""Checks on items that need no database. docs/writing-items.md lists them."""
