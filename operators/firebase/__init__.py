"""Firebase ID tokens as bearer tokens."""
