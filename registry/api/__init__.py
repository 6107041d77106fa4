"""The JSON API of records, keys and the log."""
