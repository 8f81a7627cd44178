"""Runs untrusted code in another process. Imports nothing else from grader.

The trusted side uses `launch`, `process` and `wire`. The rest runs on the learner's side.
"""
