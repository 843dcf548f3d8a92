"""Bytes → table → column roles → numeric matrix; splits and samples."""
