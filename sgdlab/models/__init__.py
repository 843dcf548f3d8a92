"""A fitted model on a table: scores, intervals, explanations and its file."""
