"""Downloads, rosters and autograders of learning management systems.

Each service has a file, which says how it names a download's files and a gradebook's columns.
`downloads` turns those names into hand-ins, and `gradebook` fills their grades into a `roster`.
"""
