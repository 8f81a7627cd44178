"""Zips a learner's work for handing in."""

import zipfile
from pathlib import Path

from grader.errors import UsageError
from grader.files import replacing
from grader.workspace.workspace import Workspace


def pack(workspace: Workspace, target: Path) -> list[str]:
    """Write the modules and quiz answers to `target`, and give their names."""
    if target.suffix.lower() != ".zip":
        raise UsageError(f"{target} does not end in .zip: choose a name that does.")
    paths = [file.path for file in workspace.own_files()]
    with (
        replacing(target) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for path in paths:
            archive.write(workspace.root / path, path)
    return list(map(str, paths))
