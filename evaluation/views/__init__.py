"""The pages that show records, packs and attempts together."""
