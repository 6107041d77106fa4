"""An item's way from approval into an epoch, and out again."""
