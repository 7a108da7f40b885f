"""A roster and event tables, as they stood on a given day."""
