"""Turns a lesson's `formula` blocks, which are Unicode for the terminal, into LaTeX."""

import re
import unicodedata
from itertools import groupby

_FORMULA = re.compile(r"^```formula[ \t]*\n(.*?)^```[ \t]*$", re.MULTILINE | re.DOTALL)
_TOKEN = re.compile(r"(_?)([A-Za-z]+)|_(\d+)|\s+|.")
_SCRIPTS = {"<super>": "^", "<sub>": "_"}
_SYMBOLS = {
    "−": "-",
    "·": r"\cdot ",
    "×": r"\times ",
    "∼": r"\sim ",
    "~": r"\sim ",
    "Σ": r"\sum ",
    "<": r"\lt ",
    ">": r"\gt ",
    "\\": r"\backslash ",
    "^": r"\wedge ",
    "√": r"\surd ",
} | {sign: "\\" + sign for sign in "%#&$_{}"}


def with_typeset_maths(markdown: str) -> str:
    def typeset(block: re.Match[str]) -> str:
        lines = filter(None, map(str.strip, block[1].split("\n")))
        return "\n\n".join(f"$${_latex(line)}$$" for line in lines)

    return _FORMULA.sub(typeset, markdown)


def _latex(formula: str) -> str:
    if root := re.search(r"√(?:\(|([A-Za-z0-9_.]+))", formula):
        end = root.end() if root[1] else _after_closing_bracket(formula, root.end())
        under = root[1] or formula[root.end() : end - 1]
        return rf"{_latex(formula[: root.start()])}\sqrt{{{_latex(under)}}}{_latex(formula[end:])}"
    parts = []
    for script, characters in groupby(formula, key=_script):
        text = "".join(characters)
        if script:
            parts.append(f"{script}{{{_TOKEN.sub(_token, unicodedata.normalize('NFKC', text))}}}")
        else:
            parts.append(_TOKEN.sub(_token, text))
    return "".join(parts)


def _after_closing_bracket(formula: str, start: int) -> int:
    depth = 1
    for position in range(start, len(formula)):
        depth += {"(": 1, ")": -1}.get(formula[position], 0)
        if depth == 0:
            return position + 1
    return len(formula) + 1


def _script(character: str) -> str:
    return _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0], "")


def _token(token: re.Match[str]) -> str:
    underscore, word, index = token.groups()
    if word:
        # A single letter is a variable. A longer word is upright, and spaced as an operator.
        if underscore:
            return rf"_{{\mathrm{{{word}}}}}" if len(word) > 1 else f"_{word}"
        return rf"\operatorname{{{word}}}" if len(word) > 1 else word
    return f"_{{{index}}}" if index else _SYMBOLS.get(token[0], token[0])
