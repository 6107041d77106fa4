"""The pages' languages: a catalog for each, and the template filters for text that is not in a template."""
