"""Reading answers, scoring them, and comparing scores. All of it is pure functions."""
