"""The trusted end of the connection to a learner's process. It believes nothing that comes back.

A `Session` sends requests over a `Connection`. What stays in the other process comes back as a
`StandIn` for the `learner` fixture, and as a `Proxy` for a test that imports the module.
"""
