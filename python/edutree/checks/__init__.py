"""A table made fit to learn from: the roles of its columns, IDs, leaks, spellings and codes."""
