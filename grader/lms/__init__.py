"""Downloads, rosters and autograders of learning management systems."""
