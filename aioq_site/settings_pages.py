"""Settings of the pages and accounts."""
