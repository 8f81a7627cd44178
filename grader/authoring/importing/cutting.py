"""Makes the stub of a solution that has no marks. In doubt, a thing is left out."""

import ast
import re
import textwrap
from collections.abc import Collection, Iterator, Sequence
from copy import copy

from grader.authoring.importing.sources import names_in, words_in

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
_PLACEHOLDER = "# YOUR CODE HERE"
_STRUCTURAL = re.compile(
    r"(\w+\.)*(\w*property|staticmethod|classmethod|[sg]etter|deleter|abstractmethod|dataclass"
    r"|total_ordering|unique|runtime_checkable|\w*contextmanager)(\(.*)?"
)
_TYPE_MAKERS = ("namedtuple", "NamedTuple", "TypeVar", "NewType", "TypedDict")


def stub_for(source: str, tests: Sequence[ast.Module], lesson: str, given: Collection[str]) -> str:
    """`given` names the modules that learners are meant to import."""
    stub = _Cutter(source, tests, lesson, given).stub()
    # Such as a module of empty exception classes. An answer that is the stub would score 0.
    return f"{_PLACEHOLDER}\n" if _gist(stub) == _gist(source) else stub


def _gist(source: str) -> list[str]:
    body = ast.parse(source).body
    return [ast.dump(node) for node in body if not isinstance(node, ast.Import | ast.ImportFrom)]


class _Cutter:
    def __init__(
        self, source: str, tests: Sequence[ast.Module], lesson: str, given: Collection[str]
    ) -> None:
        self._source, self._tree, self._given = source, ast.parse(source), given
        self._tested = names_in(*tests)
        documented = (n for n in ast.walk(self._tree) if isinstance(n, Definition | ast.Module))
        self._told = words_in(" ".join([lesson, *(ast.get_docstring(n) or "" for n in documented)]))
        self._callables = {node.name for node in self._tree.body if isinstance(node, Definition)}
        functions = (node for tree in tests for node in ast.walk(tree))
        self._tests = [
            names_in(node)
            for node in functions
            if isinstance(node, Function) and node.name.startswith("test")
        ]
        self._needed: set[str] = set()
        """What the signatures that are kept refer to."""

    def stub(self) -> str:
        while True:
            known = len(self._needed)
            parts = list(self._block(self._tree.body, None))
            if len(self._needed) == known:
                break
        if not any(_PLACEHOLDER in part for part in parts) or self._is_script():
            parts.append(_PLACEHOLDER)
        text = ""
        for before, part in zip(["", *parts], parts, strict=False):
            is_alike = _is_import(before) == _is_import(part) and not before.endswith(
                ('"""', "'''")
            )
            is_large = any(re.match(r"(def|class|async|if) |@", each) for each in (before, part))
            text += ("\n\n\n" if is_large else "\n" if is_alike else "\n\n") + part
        return text.lstrip("\n") + "\n"

    def _is_script(self) -> bool:
        """Whether it does something at the top level that the stub has no place for."""
        return any(
            isinstance(node, ast.For | ast.While | ast.With | ast.Expr) and not _is_text(node)
            for node in self._tree.body
        )

    def _block(self, body: list[ast.stmt], owner: ast.ClassDef | None) -> Iterator[str]:
        for node in body:
            match node:
                case ast.Expr() if node is body[0] and _is_text(node):
                    yield self._docstring(node)
                case ast.Import() | ast.ImportFrom():
                    yield from self._import(node)
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    if self._is_asked(node):
                        yield self._definition(node)
                case ast.Assign() | ast.AnnAssign():
                    yield from self._assignment(node, owner, body)
                case ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
                    yield self._main_guard(node)
                case ast.If() | ast.Try():
                    nested = (n for n in node.body if isinstance(n, ast.Import | ast.ImportFrom))
                    yield from (line for each in nested for line in self._import(each))

    def _docstring(self, node: ast.stmt) -> str:
        return textwrap.dedent(ast.get_source_segment(self._source, node, padded=True) or "")

    def _import(self, node: ast.Import | ast.ImportFrom) -> Iterator[str]:
        """One from the standard library, such as Counter, may be half of the answer."""
        kept = copy(node)
        kept.names = []
        for alias in node.names:
            module = getattr(node, "module", None) or alias.name
            name = alias.asname or alias.name.partition(".")[0]
            is_whole = isinstance(node, ast.Import)
            is_given = module in self._given or (is_whole and module.split(".")[0] in self._given)
            is_patched = is_whole and name in self._tested and name in self._told
            if is_given or is_patched or name in self._needed or module == "__future__":
                kept.names.append(alias)
        if kept.names:
            yield ast.unparse(kept)

    def _is_asked(self, node: Definition) -> bool:
        name = node.name
        if name in self._tested or name in self._needed or re.fullmatch(r"__\w+__|main", name):
            return True
        return not name.startswith("_") and bool(ast.get_docstring(node) or name in self._told)

    def _definition(self, node: Definition) -> str:
        head = copy(node)
        head.body = [ast.Pass()]
        head.decorator_list = [
            each for each in node.decorator_list if _STRUCTURAL.fullmatch(ast.unparse(each))
        ]
        self._needed |= names_in(head)
        if isinstance(node, ast.ClassDef):
            parts = list(self._block(node.body, node))
            is_empty = all(isinstance(each, ast.Pass | ast.Expr) for each in node.body)
            if not is_empty and all(part.endswith(('"""', "'''")) for part in parts):
                parts.append(f"{_PLACEHOLDER}\npass")
            body = "\n".join(map(_spaced, parts)).strip("\n")
        else:
            docstring = [self._docstring(node.body[0])] if _is_text(node.body[0]) else []
            body = "\n".join([*docstring, _PLACEHOLDER, "raise NotImplementedError"])
        header = ast.unparse(head).removesuffix("\n    pass").strip("\n")
        return f"{header}\n{textwrap.indent(body or 'pass', '    ')}"

    def _assignment(
        self, node: ast.Assign | ast.AnnAssign, owner: ast.ClassDef | None, body: list[ast.stmt]
    ) -> Iterator[str]:
        names, value = _assigned(node), node.value
        is_type = isinstance(value, ast.Call) and not names_in(value.func).isdisjoint(_TYPE_MAKERS)
        is_field = bool(
            owner and isinstance(node, ast.AnnAssign) and (owner.bases or owner.decorator_list)
        )
        is_field = is_field and not any(name.isupper() for name in names)
        is_needed = not owner and not self._needed.isdisjoint(names)
        is_known = any(name in self._tested or name in self._told for name in names)
        is_constant = all(name.isupper() for name in names) and _is_literal(value)
        is_answer = any(self._is_answer(name, owner) for name in names)
        if is_field or (is_type and (is_known or is_needed)):
            is_kept = True
        else:
            is_kept = not is_answer and (is_needed or (is_constant and is_known))
        if is_kept:
            self._needed |= names_in(*filter(None, (value, getattr(node, "annotation", None))))
            yield ast.unparse(node)
            return
        earlier = {name for each in body[: body.index(node)] for name in _assigned(each)}
        for name in names:
            is_asked = is_needed or (name in self._tested and self._is_answer(name, owner))
            if name not in earlier and (is_asked or (name.isupper() and name in self._tested)):
                yield f"{name} = None  {_PLACEHOLDER}"

    def _is_answer(self, name: str, owner: ast.ClassDef | None) -> bool:
        """Whether some test is about its value, and not about a function that uses it."""
        others = self._callables - {owner.name if owner else ""}
        if owner:
            others |= {node.name for node in owner.body if isinstance(node, Function)}
        return any(name in test and others.isdisjoint(test) for test in self._tests)

    def _main_guard(self, node: ast.If) -> str:
        lines = [ast.unparse(each) for each in node.body]
        starts = r"(sys\.exit\(|raise SystemExit\()?main\((sys\.argv(\[1:\])?)?\)\)?"
        if not all(re.fullmatch(starts, line) for line in lines):
            lines = [_PLACEHOLDER, "pass"]
        self._needed |= words_in(" ".join(lines))
        return "\n    ".join(['if __name__ == "__main__":', *lines])


def _spaced(part: str) -> str:
    return f"\n{part}" if re.match(r"(def|class|async) |@", part) else part


def _assigned(node: ast.stmt) -> list[str]:
    if not isinstance(node, ast.Assign | ast.AnnAssign):
        return []
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    names = (each for target in targets for each in ast.walk(target))
    return [n.id for n in names if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]


def _is_import(text: str) -> bool:
    return text.startswith(("import ", "from "))


def _is_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str)


def _is_literal(value: ast.expr | None) -> bool:
    if value is None or re.fullmatch(r"(enum\.)?auto\(\)|range\(\d+\)", ast.unparse(value)):
        return True
    try:
        ast.literal_eval(value)
    except (ValueError, TypeError):
        return False
    return True
