"""What the reference does at each place in an ordinary test, which a learner's code is held to.

Plain Python lets an object pose as a right answer, and lets a function rewrite the list from which
the test goes on to work out what it expects. Neither counts unless the reference does it too.
"""

import sys
from dataclasses import dataclass, field

Site = tuple[object, ...]
"""An operation, and where in the suite's code it was asked for."""


@dataclass
class Precedent:
    gave_data: set[Site] = field(default_factory=set)
    gave_objects: set[Site] = field(default_factory=set)
    changed: set[Site] = field(default_factory=set)
    """Where a value of the suite's was changed."""
    gave_none: set[Site] = field(default_factory=set)
    opened: set[str] = field(default_factory=set)
    """The paths outside the working folder that the tests used."""
    evaluations: int = 0
    """Of the tests' own functions. One on an array counts for each entry, as a loop would."""

    def wants_data(self, site: Site) -> bool:
        return site in self.gave_data and site not in self.gave_objects

    def unexpected_changes(self, reference: "Precedent") -> set[Site]:
        known = reference.gave_data | reference.gave_objects
        return (self.changed & known) - reference.changed - (self.gave_none - reference.gave_none)


def site_of(operation: str, name: object, suite_folder: str) -> Site:
    site: list[object] = [operation, name if type(name) is str else None]
    frame = sys._getframe(2)
    while frame.f_back:
        code = frame.f_code
        if code.co_filename.startswith(suite_folder):
            site += code.co_filename, code.co_firstlineno, frame.f_lasti
        frame = frame.f_back
    return tuple(site)
