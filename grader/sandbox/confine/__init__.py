"""The ways to confine a process, a module each."""
