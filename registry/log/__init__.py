"""The append-only log, and the keys that sign it."""
