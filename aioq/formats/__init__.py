"""The signed and stored formats, which the server and the verifier share."""
