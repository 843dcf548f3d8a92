"""The compiled arithmetic, from matrix products up to an epoch of descent."""
