"""The p×m×k×1 sigmoid network: its forward and backward pass, its training recipe and its estimator."""
