"""Finding bad items before they are published: approval, comments, blind answers and pilots."""
