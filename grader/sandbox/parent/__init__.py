"""The trusted side: starts, watches and ends learner processes."""
