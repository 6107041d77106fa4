"""The curator's pages: packs, versions, items, variants and epochs."""

from itembank.admin import items, packs, versions  # noqa: F401
