"""Writes a `Report` in each output format."""
