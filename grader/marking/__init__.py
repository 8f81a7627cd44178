"""The engine: submissions in, results out. Every interface calls `Marker` or `mark_all`."""
