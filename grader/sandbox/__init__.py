"""Runs untrusted code in another process. Imports nothing else from grader.

`parent` is the trusted side, which starts, watches and ends learner processes. `child` runs in
them and in the fork server, and `confine` holds the ways to confine them.
"""
