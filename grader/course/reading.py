"""Reads a course's files. Each problem is a `CourseError` that names file, field and mend."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from grader.encoding import decode
from grader.errors import CourseError

M = TypeVar("M", bound=BaseModel)

_CAUSES = {
    r"^\s*(```|~~~)": "remove the Markdown fence",
    r"[\u00a0\u200b\u202f\ufeff]": "that line has an invisible or non-breaking space: retype it",
    r"[=\[,]\s*[“”„‘’]": "that line has curly quotes: use straight ones",
    r"=\s*-?\d+,\d": "write decimals with a point",
    r"=\s*(True|False|TRUE|FALSE)\b": "write true and false in lower case",
}
_MENDS = {
    "float_type": "must be a number, without quotes",
    "int_type": "must be a whole number, without quotes",
    "bool_type": "must be true or false, without quotes",
    "missing": "is missing: add it",
    "extra_forbidden": "is not a known field: check its spelling, or remove it",
    "string_type": "must be text: put it in quotes",
    "string_pattern_mismatch": "holds a character that a name can't: use letters, digits and _",
}


def read_text(path: Path) -> str:
    try:
        text = decode(path.read_bytes())
    except FileNotFoundError:
        raise CourseError(f"{path} is missing: create it") from None
    except OSError as error:
        raise CourseError(f"{path} can't be read: {error.strerror}") from None
    if "\0" in text:
        raise CourseError(f"{path} is not text: save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise CourseError(
            f"{path} is not valid TOML: {error}{_likely_cause(text, error)}"
        ) from None


def _likely_cause(text: str, error: tomllib.TOMLDecodeError) -> str:
    where = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(where[1]) - 1] if where else ""
    causes = (cause for sign, cause in _CAUSES.items() if re.search(sign, line))
    return next((f": {cause}" for cause in causes), "")


def read_model(path: Path, model: type[M]) -> M:
    data = read_toml(path)
    try:
        return model.model_validate(data)
    except ValidationError as error:
        lines = [
            f"{path}: {_field(data, problem['loc'])}"
            + _MENDS.get(problem["type"], problem["msg"].removeprefix("Value error, "))
            for problem in error.errors()
        ]
        raise CourseError("\n".join(lines)) from None


def _field(data: Any, location: tuple[int | str, ...]) -> str:
    """Names a table by its id, which is easier to find than its number: "exercise he, points"."""
    parts: list[str] = []
    for key in location:
        if isinstance(key, int):
            data = data[key]
            name = data.get("id") if isinstance(data, dict) else None
            parts[-1] += f" {name}" if isinstance(name, str) else f" number {key + 1}"
        else:
            data = data.get(key) if isinstance(data, dict) else None
            parts.append(key)
    return ", ".join(parts) + ": " if parts else ""
