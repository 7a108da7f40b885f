"""A model on new students: drift, uncertainty, ranking and reasons."""
