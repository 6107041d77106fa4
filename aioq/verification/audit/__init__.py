"""`aioq audit`: checks a whole deployment from its public endpoints."""
