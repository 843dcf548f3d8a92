"""Delimited text → a grid of cells. `delimited` calls the rest: separator, header, parsing, footer."""
