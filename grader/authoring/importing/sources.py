"""What can be told from a module's text: what it imports, and the names and files that it uses."""

import ast
import re
import warnings
from typing import NamedTuple

from grader.errors import CourseError

LOADERS = ("import_module", "__import__", "run_module", "importorskip")
_WRITERS = re.compile(r"to_\w+|save\w*|write_(text|bytes)")


class Import(NamedTuple):
    module: str
    name: str = ""
    """What is taken from it, if anything."""
    level: int = 0
    line: int = 0


def parse(text: str, name: object) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except SyntaxError as error:
        raise CourseError(f"{name}, line {error.lineno}: {error.msg}") from None


def words_in(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def names_in(*nodes: ast.AST) -> set[str]:
    """Variables, attributes, imported names, and strings such as `getattr` and `patch` take."""
    found = set()
    for node in (each for root in nodes for each in ast.walk(root)):
        match node:
            case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name):
                found.add(name)
            case ast.Constant(value=str(text)) if re.fullmatch(r"[\w.]+", text):
                found.update(text.split("."))
    return found


def imports_in(tree: ast.AST) -> list[Import]:
    found = []
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                found += [Import(alias.name, line=node.lineno) for alias in names]
            case ast.ImportFrom(module=module, names=names, level=level):
                found += [Import(module or "", alias.name, level, node.lineno) for alias in names]
            case ast.Call(args=[ast.Constant(value=str(name)), *_]) if called(node) in LOADERS:
                found.append(Import(name, line=node.lineno))
            case ast.List(elts=words) | ast.Tuple(elts=words):  # python -m name
                values = [getattr(word, "value", None) for word in words]
                if "-m" in values[:-1] and type(run := values[values.index("-m") + 1]) is str:
                    found.append(Import(run, line=node.lineno))
    return found


def paths_in(tree: ast.AST) -> set[str]:
    """Each string that may be a path to read, with a * for what an f-string fills in."""
    skipped: set[ast.AST] = set()
    found, written = set(), set()
    for node in ast.walk(tree):
        match node:
            case ast.Expr(value=ast.Constant() as docstring):
                skipped.add(docstring)
            case ast.Call(args=[ast.Constant(value=str(path)), *_]) if _writes(node):
                written.add(path)
            case ast.JoinedStr(values=parts):
                skipped.update(parts)
                text = "".join(str(p.value) if isinstance(p, ast.Constant) else "*" for p in parts)
                found.update(text.split())
            case ast.Constant(value=str(text)) if node not in skipped and len(text) < 300:
                found.update([text, *(word for word in text.split() if "." in word)])
    return {path.replace("\\", "/") for path in found - written if re.search(r"\w", path)}


def _writes(call: ast.Call) -> bool:
    modes = [*call.args[1:2], *(word.value for word in call.keywords if word.arg == "mode")]
    if called(call) == "open":
        return any(str(getattr(mode, "value", "")).startswith(("w", "x")) for mode in modes)
    return bool(_WRITERS.fullmatch(called(call)))


def called(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))
