"""What a later version may do to a protected table."""
