"""Scores with their intervals, the models by name, and their comparison."""
