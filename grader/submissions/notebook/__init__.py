"""Reads answers from notebooks."""
