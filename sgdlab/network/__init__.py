"""The p×m×k×1 sigmoid network."""
