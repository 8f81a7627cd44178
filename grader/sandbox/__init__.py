"""Runs untrusted code in another process. Imports nothing else from grader.

The trusted side uses `launch` to start one, and `process` to talk to it by `wire`. On the
learner's side, `server` or `spawned` sets the process up, and `serving` and `host` answer.
"""
