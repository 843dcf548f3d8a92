"""Side-by-side measurements against other tools. Run them with `python -m benchmarks`."""
