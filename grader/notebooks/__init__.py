"""The nbgrader bridge: an instructor's usual commands, marked by our engine."""
