"""What an analyst takes away besides the model: a report, and Python that repeats a result."""
