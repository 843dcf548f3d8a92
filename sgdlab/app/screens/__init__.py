"""The sections that the scripts in pages/ put together."""
