"""The JSON API of attempts and references."""
