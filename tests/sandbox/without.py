"""Runs a command as on a kernel that lacks something: `python without.py landlock pytest`.

The calls fail as they would there, for the command and all that it starts.
"""

import errno
import os
import sys

import pyseccomp

CALLS = {
    "landlock": ["landlock_create_ruleset", "landlock_add_rule", "landlock_restrict_self"],
    "ptrace": ["ptrace"],
}

if __name__ == "__main__":
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for feature in filter(None, sys.argv[1].split(",")):
        for call in CALLS[feature]:
            rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), call)
    rules.load()
    os.execvp(sys.argv[2], sys.argv[2:])
