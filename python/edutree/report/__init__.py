"""Offline HTML reports: `parts` holds the building blocks, the other modules one report each."""
