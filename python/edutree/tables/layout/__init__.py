"""Finding the table among the cells: its header, and which rows are records."""
