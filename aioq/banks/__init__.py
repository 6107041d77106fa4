"""Packs and banks without a database: what an import and a private study share."""
