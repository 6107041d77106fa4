"""What the registry holds about a person, across all its apps: downloading it, and erasing it."""
