"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

CourseOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The course. Default: the bundled one.")
]
OnlyOption = Annotated[
    list[str] | None, typer.Option(metavar="ID", help="Mark just this item. Repeatable.")
]
JobsOption = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Workers. Default: what fits here.")
]
UnconfinedOption = Annotated[
    bool, typer.Option("--unconfined", help="Go on even where code can't be confined.")
]
