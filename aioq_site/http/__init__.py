"""What every request passes through, and the endpoints that describe the site itself."""
