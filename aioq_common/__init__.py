"""Django plumbing that the apps share. It holds no rule of the domain."""
