"""A model trained on a checked table, with its held-out assessment and audit."""
