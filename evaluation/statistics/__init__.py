"""What is counted of attempts afterwards, off the request path."""
