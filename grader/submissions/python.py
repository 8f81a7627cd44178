"""Turns what IPython would run into plain Python, and outlines it.

The outline is made by pattern, so that a syntax error hides nothing.
"""

import ast
import keyword
import re
import textwrap
import warnings
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from grader.submissions.submission import Unreadable

RUN_INLINE = "globals()  # %run -i "
"""Stands, with a module's name, for `%run -i`, whose file shares the notebook's names."""
CELL_MARK = r"(?m)^# (?:In\[[\d ]*+\]:|%%(?: .*)?)[ \t]*+$"
"""Starts a cell in a script that was exported from a notebook."""

# Patterns that a plain module never needs are left for `re` to compile: that is slow.
# An unclosed string ends with its line or cell, which keeps the search linear.
_STRING_OR_COMMENT = re.compile(
    "|".join(
        rf"{q * 3}(?:[^{q}\\]++|\\.|{q}(?!{q * 2}))*+(?:{q * 3})?|{q}(?:[^{q}\\\n]++|\\.)*+{q}?"
        for q in "\"'"
    )
    + r"|#[^\n]*+",
    re.DOTALL,
)
_WORD = re.compile(r"\b[^\W\d]\w*+")

_INVISIBLE = dict.fromkeys(map(ord, "\xa0\u2002\u2003\u2007\u2009\u202f\u3000"), " ") | (
    dict.fromkeys(map(ord, "\u200b\u2060\ufeff\x1a"), "")
)
_MAGIC_LINE = r"^[ \t]*+[%!?]|=[ \t]*+[%!]|\?[ \t]*+$"
_NOT_PLAIN_START = re.compile(r"\n[ \t]*+(?:[%!?]|>>>|In \[)")
_NOT_PLAIN_REST = re.compile(
    rf"[=?{''.join(map(chr, _INVISIBLE))}](?:(?<![=?])|(?<==) *+[%!]|(?<=\?) *+$)", re.MULTILINE
)
_CELL_MAGIC = r"(\s*+)%%(\w++)(?!\?).*"
_TIMED = r"^([ \t]*+)%time ++(?=\w)"
_RUN_AS_PYTHON = ("time", "capture", "prun")
_SHELL_CALL = r"(?m)^([ \t]*+)((?:[\w., \[\]]++= *+)?)(get_ipython\(\)\.\w++\(.*\))[ \t]*+$"
_COMMENTED_BY_COLAB = (
    r"(?m)^# Commented out IPython magic.*\n# %%(?:time|capture|prun)\b.*((?:\n#.*)*+)"
)

_STATEMENT = r"(?m)^[^\s)\]}].*+(?:\n(?:[ \t)\]}].*+)?)*+"
_DEFINITION = r"(?:def|class|async +def)[ \t]+(\w+)"
_VARIABLE = r"(\w++) *+(?::[^=\n]++)?=(?!=)"
_BINDING = (
    r"(?m)^[ \t]*+(?:(?:def|class) +(\w+)|(?:import|from|with)\b([^\n]*+)|for\b(.*?)\bin\b"
    r"|([^=\n(]*+)=(?!=)|(\([\w, ]*+\)) *=|(\w+)[.\[])"
)
_DOCSTRING = r'[rR]?["\s]++'
_ONLY_SHOWS = r"(?:print|display|assert)\b"
_HEADER = r"(?m)^[ \t]*+(?:(?:def|class) +\w++ *+(?:\((?:[^()]++|\([^()]*+\))*+\))?[^:\n]*+:|@.*)"

PLACEHOLDER = (
    r"pass|\.\.\.|return(?: None)?|assert False\b.*|raise NotImplemented.*"
    r"|raise \w+\(.*(?i:todo|not (?:yet )?implemented|your (?:code|answer|solution)).*"
)
"""A statement that stands where the work is to go, as courses set nbgrader's `code_stub`."""


def parse(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def without_strings(source: str) -> str:
    """Comments go, and each string becomes one quote a line, indented from its second."""
    return _STRING_OR_COMMENT.sub(
        lambda found: "" if found[0][0] == "#" else '"' + '\n "' * found[0].count("\n"), source
    )


def without_comments(source: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda found: "" if found[0][0] == "#" else found[0], source)


def words(source: str) -> set[str]:
    return set(_WORD.findall(source))


def has_cells(script: str) -> bool:
    return ("# In[" in script or "# %%" in script) and bool(re.search(CELL_MARK, script))


def has_only(source: str, allowed: set[str]) -> bool:
    return all(word[0] in allowed for word in _WORD.finditer(source))


def module_name(path: PurePosixPath) -> str:
    """What a file is imported as, even if it is called `my-tools.py`."""
    parts = [part for part in path.with_suffix("").parts if part not in ("..", "/")]
    return ".".join(re.sub(r"\W|^(?=\d)", "_", part) for part in parts)


def plain_python(text: str) -> str:
    """What IPython would run, less its shell commands and most magics, on the same lines."""
    if "# Commented out IPython" in text:
        text = re.sub(
            _COMMENTED_BY_COLAB, lambda found: "\n" + re.sub("\n# ?", "\n", found[1]), text
        )
    if _may_be_ipython(text) and not parse(text):
        text = _through_ipython(_with_plain_spaces(text))
    return re.sub(_SHELL_CALL, _without_shell, text) if "get_ipython" in text else text


def shell_call(source: str) -> tuple[str, list[str]] | None:
    """The method and arguments, if this is one `get_ipython().method("…")`, as IPython writes."""
    match parse(source):
        case ast.Module([ast.Expr(ast.Call(ast.Attribute(ast.Call(), method), arguments))]):
            return method, [str(each.value) for each in arguments if isinstance(each, ast.Constant)]
    return None


def _may_be_ipython(text: str) -> bool:
    """Much quicker than parsing."""
    is_indented = text.lstrip("\n").startswith((" ", "\t"))
    return is_indented or bool(_NOT_PLAIN_START.search(f"\n{text}") or _NOT_PLAIN_REST.search(text))


def _with_plain_spaces(text: str) -> str:
    """Code that is pasted from a web page has spaces that Python refuses. Strings keep theirs."""
    pieces, position = [], 0
    for found in _STRING_OR_COMMENT.finditer(text):
        pieces += [text[position : found.start()].translate(_INVISIBLE), found[0]]
        position = found.end()
    return "".join(pieces) + text[position:].translate(_INVISIBLE)


def _through_ipython(text: str) -> str:
    """IPython's own steps, taken one at a time so that the lines it drops can be put back."""
    while magic := re.match(_CELL_MAGIC, text):
        text = magic[1] + text[magic.end() :] if magic[2] in _RUN_AS_PYTHON else ""
    if text.lstrip("\n").startswith((" ", "\t")):
        text = textwrap.dedent(text)
    if parse(text):
        return text
    from IPython.core import inputtransformer2 as ipython  # slow

    manager: Any = ipython.TransformerManager
    step = manager().do_one_token_transform
    lines = [f"{line}\n" for line in text.split("\n")]
    start = text.count("\n", 0, len(text) - len(text.lstrip()))
    lines[start:] = ipython.ipython_prompt(ipython.classic_prompt(lines[start:]))
    # IPython tokenizes all that it is given for each magic, so it gets only the lines since the
    # last one, under lines that stand for every depth at which a block may be open there.
    blocks: list[str] = []
    room = 4 * len(text) + 2**16
    for number in range(start, len(lines)):
        if not re.search(_MAGIC_LINE, lines[number]):
            continue
        end = next((n for n in range(number, len(lines)) if lines[n][-2:] != "\\\n"), number) + 1
        given = blocks + lines[start:end]
        if (room := room - sum(map(len, given))) < 0:
            raise Unreadable("Some code has too many lines that look like IPython's magics.")
        try:
            new = step(given)[1]
        except (SyntaxError, ValueError, IndexError, AssertionError):  # it can't be tokenized
            break
        if new != given and re.match(_TIMED, lines[number]):
            lines[number] = re.sub(_TIMED, r"\1", lines[number])
        elif new != given:
            lines[start:end] = new[len(blocks) :] + ["\n"] * (len(given) - len(new))
            indent = lines[number][: len(lines[number]) - len(lines[number].lstrip(" \t"))][:200]
            start, blocks = end, [f"{indent[:depth]}x\n" for depth in range(len(indent) + 1)]
            room += sum(map(len, blocks))
    return "".join(lines).removesuffix("\n")


def _without_shell(found: re.Match[str]) -> str:
    indent, target, call = found.groups()
    match shell_call(call):
        case "run_cell_magic", [name, _, body] if name in _RUN_AS_PYTHON:
            return textwrap.indent(plain_python(body).rstrip("\n") or "pass", indent)
        case "run_line_magic", ["time" | "prun", code] if code.strip() and parse(code.strip()):
            return indent + target + code.strip()
        case "run_line_magic", ["run", arguments]:
            return indent + _run_file(arguments)
        case "run_line_magic", ["pylab", _]:
            return f"{indent}import numpy, numpy as np; from numpy import *"
        case None:
            return found[0]
    return f"{indent}pass"


def _run_file(arguments: str) -> str:
    given = [
        quoted or bare for quoted, bare in re.findall(r"""["']([^"']+)["']|(\S+)""", arguments)
    ]
    paths = [PurePosixPath(each.replace("\\", "/")) for each in given if each[0] != "-"]
    if not paths or not paths[0].stem.strip(".") or not (name := module_name(paths[0])):
        return "pass"
    if "-i" in given or paths[0].suffix == ".ipynb":
        return RUN_INLINE + name
    names = f"{{k: v for k, v in vars({name}).items() if k[:2] != '__'}}"
    return f"import {name}; globals().update({names})"


class Statement(NamedTuple):
    """One at the top level, with all that is indented under it."""

    kind: str
    """"definition", "stub", "import", "variable", "output", or "effect" for any other."""
    lines: range
    masked: str
    """Its text, `without_strings`."""
    binds: set[str]
    """All the names that it may bind or change."""
    defines: str | None = None
    """The name of the function, class or variable that it is about."""


class Outline:
    def __init__(self, text: str) -> None:
        """`text` is plain Python."""
        self.text = text
        self._masked = without_strings(text)
        self.statements = list(_statements(self._masked, text))
        self.stubs = {s.defines for s in self.of_kind("stub") if s.defines}
        self.written = {s.defines for s in self.of_kind("definition", "variable") if s.defines}
        self.binds = {name for statement in self.statements for name in statement.binds}

    def of_kind(self, *kinds: str) -> list[Statement]:
        return [statement for statement in self.statements if statement.kind in kinds]

    @cached_property
    def uses(self) -> set[str]:
        fields = " ".join(re.findall(r"\{.*", self.text))  # an f-string can hold a call
        return words(f"{self._masked} {fields}")

    @cached_property
    def parses(self) -> bool:
        return parse(self.text) is not None

    def without(self, statements: Collection[Statement]) -> "Outline":
        """Line numbers stay as they were."""
        lines = self.text.split("\n")
        for statement in statements:
            lines[statement.lines.start : statement.lines.stop] = [""] * len(statement.lines)
        return Outline("\n".join(lines)) if statements else self

    def without_stubs(self, names: Collection[str]) -> "Outline":
        return self.without([each for each in self.of_kind("stub") if each.defines in names])

    def code_of(self, names: Collection[str]) -> tuple[str, ...]:
        """The statements that these names depend on, or all for none, to compare two copies by."""
        lines = self._bare_lines
        wanted, pending = set(names), list(names)
        reached = set() if names else set(range(len(self.statements)))
        while pending:
            for number in set(self._binders.get(pending.pop(), ())) - reached:
                reached.add(number)
                pending += (more := words(self.statements[number].masked) - wanted)
                wanted |= more
        spans = (self.statements[number].lines for number in sorted(reached))
        texts = ("\n".join(lines[span.start : span.stop]).expandtabs(4) for span in spans)
        return tuple(dict.fromkeys(re.sub(r"(?<!\s)\s+\n", "\n", text).strip() for text in texts))

    @cached_property
    def _bare_lines(self) -> list[str]:
        return without_comments(self.text).split("\n")

    @cached_property
    def _binders(self) -> dict[str, list[int]]:
        binders: dict[str, list[int]] = {}
        for number, statement in enumerate(self.statements):
            for name in statement.binds:
                binders.setdefault(name, []).append(number)
        return binders


def _statements(masked: str, source: str) -> Iterator[Statement]:
    line, position, source_lines = 0, 0, source.split("\n")
    for found in re.finditer(_STATEMENT, masked):
        line += masked.count("\n", position, found.start())
        position, text = found.start(), found[0].rstrip()
        lines = range(line, line + text.count("\n") + 1)
        if definition := re.match(_DEFINITION, text):
            hollow = _is_hollow(text, source_lines[lines.start : lines.stop])
            kind, name = "stub" if hollow else "definition", definition[1]
            yield Statement(kind, lines, text, {name}, name)
        elif text.startswith(("import ", "from ")):
            kind = "effect" if "*" in text or ";" in text else "import"
            yield Statement(kind, lines, text, words(text.partition("import")[2]) - {"as"})
        elif text != "pass" and not re.fullmatch(_DOCSTRING, text):
            targets = words(
                re.sub(r"\.\w+", "", " ".join(map("".join, re.findall(_BINDING, text))))
            )
            targets.difference_update(keyword.kwlist)
            if variable := re.match(_VARIABLE, text):
                yield Statement("variable", lines, text, targets | {variable[1]}, variable[1])
            elif re.match(_ONLY_SHOWS, text):
                yield Statement("output", lines, text, set())
            else:
                yield Statement("effect", lines, text, targets)


def _is_hollow(masked: str, source_lines: list[str]) -> bool:
    """Whether a function or class has only docstrings and placeholders in it."""
    bodies = re.sub(_HEADER, lambda header: "\n" * header[0].count("\n"), masked).split("\n")
    return all(
        not (line := body.strip())
        or re.fullmatch(_DOCSTRING, line)
        or re.fullmatch(PLACEHOLDER, written.strip() if line.startswith("raise") else line)
        for body, written in zip(bodies, source_lines, strict=False)
    )
