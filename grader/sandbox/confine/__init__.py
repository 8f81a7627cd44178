"""The ways to confine a process. `access` says what it may reach, and `choice` lists the ways."""
