"""How a service's export names the columns of its gradebook."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple


def plain(text: str) -> str:
    """For comparing what may have been retyped."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("_", " ").split()).casefold()


class GradeColumns(NamedTuple):
    """Each field takes the names of columns as `plain` gives them."""

    is_header: Callable[[set[str]], bool]
    assignment: re.Pattern[str]
    """A column that takes points. Its groups are `title` and, if the name has them, `points`."""
    never: re.Pattern[str]
    """A column that takes no points."""
    advice: str = ""
    """How to get one that does."""
    needs_maximum: bool = True
    """Whether, with no grade for full marks, a roster is refused rather than filled unscaled."""
