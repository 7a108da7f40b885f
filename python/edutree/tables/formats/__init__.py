"""From the bytes of each kind of file to a grid of cells."""
