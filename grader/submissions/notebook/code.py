"""Turns a cell into plain Python, and outlines it. By pattern, so that faulty code is too."""

import ast
import re
import textwrap
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass

# An unclosed string ends with its line or cell, which keeps the search linear.
_STRING_OR_COMMENT = re.compile(
    r"""(\"\"\"|''')(?:\\.|.)*?(?:\1|\Z)|(["'])(?:\\.|(?!\2)[^\n])*+\2?|\#[^\n]*""", re.DOTALL
)
_WORD = re.compile(r"\b[^\W\d]\w*+")
_TIMED = re.compile(r"^(\s*+)%time +")
_IPYTHON_ONLY = re.compile(r"\s*+(?:[%!?]|[\w, ]++=\s*+[%!]|[\w.]++\?++\s*+$)")
_RUN_AS_PYTHON = ("time", "capture", "prun")
_STATEMENT = re.compile(r"^[^\s)\]}].*+(?:\n(?:[ \t)\]}].*+)?)*+", re.MULTILINE)
_DEFINITION = re.compile(r"(?:def|class|async +def) +(\w+)")
_BINDING = re.compile(
    r"^[ \t]*+(?:(?:def|class) +(\w+)|(?:import|from|for|with)\b([^\n]*+)"
    r"|([^=\n(]*+)=(?!=)|(\([\w, ]*+\)) *=|(\w+)[.\[])",
    re.MULTILINE,
)
_HOLLOW_LINE = re.compile(r"\s*+(?:(?:def|class) .*:|raise NotImplementedError.*|@.*|)\s*+")
_DOCSTRING = re.compile(r'[rR]?["\s]++')


@dataclass(frozen=True)
class Statement:
    """One at the top level, with all that is indented under it."""

    lines: range
    defines: str | None
    """The name of the function, class or variable that it is about."""
    binds: frozenset[str]
    """All the names that it may bind or change."""
    acts: bool
    """Whether it is more than a definition, an import or a docstring."""
    is_stub: bool


class Code:
    def __init__(self, cell_text: str) -> None:
        self.text = _plain_python(cell_text)
        masked = without_strings(self.text)
        self.statements = list(_statements(masked))
        self.written = {s.defines for s in self.statements if s.defines and not s.is_stub}
        self.stubs = {s.defines for s in self.statements if s.defines and s.is_stub}
        self.binds = {name for statement in self.statements for name in statement.binds}
        self.acts = any(statement.acts for statement in self.statements)
        imports = " ".join(re.findall(r"^(?:import|from) .*", masked, re.MULTILINE))
        self.imports = set(_WORD.findall(imports))
        """The modules and names in its own import statements."""
        fields = " ".join(re.findall(r"\{.*", self.text))  # an f-string can hold a call
        self.uses = set(_WORD.findall(f"{masked} {fields}"))

    def parses(self) -> bool:
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse(self.text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
        return True

    def without_stubs(self, names: Collection[str]) -> "Code":
        """Line numbers stay as they were."""
        lines = self.text.split("\n")
        for statement in self.statements:
            if statement.is_stub and statement.defines in names:
                lines[statement.lines.start : statement.lines.stop] = [""] * len(statement.lines)
        return Code("\n".join(lines))


def without_strings(source: str) -> str:
    """Comments go, and each string becomes one quote a line, indented from its second."""
    return _STRING_OR_COMMENT.sub(
        lambda found: "" if found[0][0] == "#" else '"' + '\n "' * found[0].count("\n"), source
    )


def without_comments(source: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda found: "" if found[0][0] == "#" else found[0], source)


def written_module(cell_text: str) -> tuple[str, str] | None:
    """The name and source of the module that a `%%writefile` cell makes."""
    found = re.match(r"\s*+%%(?:write)?file +(\w+)\.py *(?=\n)", cell_text)
    return (found[1], cell_text[found.end() :]) if found else None


def _plain_python(text: str) -> str:
    """What IPython would run, less its magics and shell commands, on the same lines."""
    if magic := re.match(r"(\s*+)%%(\w*+).*", text):
        text = magic[1] + text[magic.end() :] if magic[2] in _RUN_AS_PYTHON else ""
    if text.lstrip("\n").startswith((" ", "\t")):
        text = textwrap.dedent(text)
    if not re.search(r"[%!?]", text):
        return text
    lines, depth, continued = text.split("\n"), 0, False
    for number, masked in enumerate(without_strings(text).split("\n")):
        line = lines[number]
        if depth <= 0 and not continued:
            if _TIMED.match(masked):
                lines[number] = _TIMED.sub(r"\1", line)
            elif _IPYTHON_ONLY.match(masked):
                lines[number] = line[: len(line) - len(line.lstrip())] + "pass"
                continue
        depth += sum(map(masked.count, "([{")) - sum(map(masked.count, ")]}"))
        continued = masked.endswith("\\")
    return "\n".join(lines)


def _statements(masked: str) -> Iterator[Statement]:
    line, position = 0, 0
    for found in _STATEMENT.finditer(masked):
        line += masked.count("\n", position, found.start())
        position, text = found.start(), found[0].rstrip()
        lines = range(line, line + text.count("\n") + 1)
        if definition := _DEFINITION.match(text):
            name = definition[1]
            yield Statement(lines, name, frozenset([name]), False, _is_stub(text))
        elif text.startswith(("import ", "from ")):
            names = _WORD.findall(text.partition("import")[2])
            yield Statement(lines, None, frozenset(names), "*" in text or ";" in text, False)
        elif text != "pass" and not _DOCSTRING.fullmatch(text):
            targets = re.sub(r"\.\w+", "", " ".join(map("".join, _BINDING.findall(text))))
            assigned = re.match(r"(\w++) *+=(?!=)", text)
            variable = assigned[1] if assigned else None
            yield Statement(lines, variable, frozenset(_WORD.findall(targets)), True, False)


def _is_stub(masked_definition: str) -> bool:
    return "NotImplementedError" in masked_definition and all(
        _HOLLOW_LINE.fullmatch(line) or _DOCSTRING.fullmatch(line.strip())
        for line in masked_definition.split("\n")
    )
