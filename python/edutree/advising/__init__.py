"""From a table of students to a model that staff can use, and to whom to help."""
