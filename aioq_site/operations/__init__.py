"""Running a deployment: its secrets, backups and schedule."""
