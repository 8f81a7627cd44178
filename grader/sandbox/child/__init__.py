"""The untrusted side: all that runs in a learner's process, or in the server that forks it."""
