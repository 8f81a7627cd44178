"""Benchmarks: each times us beside a peer in one run, and prints the ratio."""
