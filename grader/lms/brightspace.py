"""Brightspace: `<user>-<assignment> - <full name> - <time>[ - <file name>]`, and its gradebook."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from grader.errors import UsageError
from grader.lms.handins import Person
from grader.lms.listing import Node
from grader.lms.service import EACH_APART, Claim, Clues, GradeColumns
from grader.text import one_line

COLUMNS = GradeColumns(
    is_header=lambda names: (
        not names.isdisjoint(("orgdefinedid", "org defined id", "end-of-line indicator"))
        or ("username" in names and any(" points grade" in name for name in names))
    ),
    assignment=re.compile(
        r"(?P<title>.*) points grade"
        r"( <(?:[^<>]*max ?points ?: ?(?P<points>\d[\d.,]*))?[^<>]*>)?"
    ),
    never=re.compile(
        r"end-of-line indicator|.* (text grade|grade symbol|weighted grade|scheme symbol)( <.*)?"
        r"|.* (numerator|denominator)"
    ),
    advice="Export the grade values as Points grade",
)
INDEX = "index.html"
"""Brightspace's own list of the download."""

_NAME = re.compile(
    r"(?P<first>\d+)-(?P<second>\d+) - (?P<who>.+?) ?- "
    r"(?P<time>(?:(?!- ).){0,24}?(?<!\d)20\d\d\D(?:(?! - ).){0,24}?\d\d(?:(?! - )\D){0,8}?)"
    r"(?: - (?P<file>.+)|(?P<ending>\.[a-z7][a-z][\w.]*)| ?\(\d+\))?",
    re.DOTALL,
)
_STUDENT_NUMBER = re.compile(r"\b[A-Za-z]{0,3}\d{5,}\b")
# How each month begins in English, French, Dutch, German, Spanish and Portuguese.
_MONTHS = (
    "jan|ene", "fe", "mar|maa|mrt|mrz", "apr|avr|abr", "may|mai|mei", "jun|juin", "jul|juil",
    "aug|ao|ago", "se", "oct|okt|out", "nov", "dec|dez|dic",
)  # fmt: skip
_CLOCK = re.compile(r"(\d{1,2}?) ?[_.:h]? ?(\d\d)\s*(?:([ap])\.?\s?m\.?|h|uhr)?")


def fits(node: Node) -> bool:
    return bool(_NAME.fullmatch(node.name))


def claims(nodes: Sequence[Node], clues: Clues) -> list[Claim]:
    matches = {node: found for node in nodes if (found := _NAME.fullmatch(node.name))}
    firsts, seconds, names = (
        {m[part] for m in matches.values()} for part in ("first", "second", "who")
    )
    # Which of the numbers is the assignment's is not documented, so take the one that is shared.
    is_swapped = len(firsts) == 1 and len(seconds) > 1 and len(names) > 1
    user, assignments = ("second", firsts) if is_swapped else ("first", seconds)
    if len(assignments) > 1:
        clues.doubt(
            list({found["second"]: node for node, found in matches.items()}.values()),
            "these are of different Brightspace assignments. Mark each on its own, or say:",
            {"brightspace": "to mark each learner's newest attempt at any of them"},
        )
    by_user: dict[str, dict[Node, re.Match[str]]] = defaultdict(dict)
    for node, found in matches.items():
        by_user[found[user]][node] = found
    return [claim for number, own in by_user.items() for claim in _claims_of(number, own, clues)]


def _claims_of(user: str, own: dict[Node, re.Match[str]], clues: Clues) -> list[Claim]:
    # A group's files are named "<group> - <the member who handed them in>".
    authors = {found["who"]: node for node, found in own.items()}
    if len({who.split(" - ")[0] for who in authors}) > 1:
        clues.doubt(
            list(authors.values()),
            f"these have the one Brightspace number {user}, but different names.",
            EACH_APART | {"brightspace": "if they are one learner's, or one group's"},
        )
    who = min(authors) if len(authors) == 1 else min(authors).split(" - ")[0]
    numbers = _STUDENT_NUMBER.findall(who)
    name = _STUDENT_NUMBER.sub("", who).strip(" -_,()")
    enrolled = tuple(number for number in numbers if clues.on_roster(("login", number)))
    # The user's number is seldom in an export, which leaves only the name.
    person = (
        Person((("login", enrolled[0]),)) if enrolled else Person((("login", user),), name, True)
    )
    several = len({found["time"] for found in own.values()}) > 1
    return [
        Claim(
            node,
            f"{name}_{user}".lstrip("_"),
            (person,),
            found["file"] or (found["ending"] and f"submission{found['ending']}"),
            attempt=_sortable(found["time"], node) if several else "",
        )
        for node, found in own.items()
    ]


def _sortable(time: str, node: Node) -> str:
    try:
        return f"{_read_time(time):%Y-%m-%d %H:%M}"
    except ValueError:
        raise UsageError(
            one_line(
                f"The time \"{time}\" in {node.name} can't be read, so that learner's newest "
                "attempt is not known. Download the class again with Brightspace set to English, "
                "or remove the earlier attempts."
            )
        ) from None


def _read_time(written: str) -> datetime:
    """As in "Sep 24, 2024 926 PM", "24 sept. 2024 21 h 26" or "2024-09-24 2126"."""
    text = unicodedata.normalize("NFKD", written).encode("ascii", "ignore").decode().lower()
    text = re.sub(r"\b(de|at|om|um|a(?= \d))\b|,", " ", text)
    if iso := re.fullmatch(r"(\d{4})-(\d\d?)-(\d\d?)\s+(.+)", text):
        year, month, day = map(int, iso.groups()[:3])
        rest = iso[4]
    elif named := re.fullmatch(
        r"(?:(\d\d?)\.?\s+)?([a-z]+)\.?\s+(?:(\d\d?)\s+)?(\d{4})\s+(.+)", text
    ):
        month = next((n for n, m in enumerate(_MONTHS, 1) if re.match(m, named[2])), 0)
        year, day, rest = int(named[4]), int(named[1] or named[3] or 0), named[5]
    else:
        raise ValueError(written)
    if not (clock := _CLOCK.fullmatch(rest.strip())):
        raise ValueError(written)
    hour = int(clock[1]) % 12 + 12 * (clock[3] == "p") if clock[3] else int(clock[1])
    return datetime(year, month, day, hour, int(clock[2]))
