"""The JSON API of packs and their public banks."""
