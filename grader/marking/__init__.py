"""The engine: submissions in, results out. Every interface goes through `runs.open_marker`."""
