"""Reference distributions, from which reports get their bands."""
