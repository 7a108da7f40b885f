"""The kinds of model that a layer can hold, and how each is fitted on one fold."""
