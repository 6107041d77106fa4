"""Settings of the admin."""
