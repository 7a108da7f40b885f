"""What the cells mean: numbers, dates, durations, booleans, text and missing values."""
