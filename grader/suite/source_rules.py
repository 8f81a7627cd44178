"""Rules on how the learner's code is written. They read its text, and run none of it."""

import ast
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from grader.remote.failure import Failure
from grader.remote.session import Session
from grader.remote.standins import remote_of
from grader.sandbox.protocol import Frame
from grader.sandbox.source import Chunk, within_reach

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_CONSTRUCTS: dict[str, tuple[type, ...]] = {
    "loops": (ast.For, ast.AsyncFor, ast.While, *_COMPREHENSIONS),
    "for": (ast.For, ast.AsyncFor),
    "while": (ast.While,),
    "comprehensions": _COMPREHENSIONS,
    "if": (ast.If, ast.IfExp, ast.Match),
    "lambda": (ast.Lambda,),
    "global": (ast.Global,),
}
_WORDS = {"loops": "a loop", "comprehensions": "a comprehension"}
_HIDING = {"eval", "exec", "compile", "__import__", "importlib.import_module"}
_SHORT_NAMES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)

Statement = tuple[Chunk, ast.stmt]


def forbid(subject: Any, *rules: str) -> None:
    """Fail if the learner's module, or one function with all that it uses, breaks a rule.

    A rule is "loops", "for", "while", "comprehensions", "if", "lambda", "global", "recursion", or
    a name such as "np.linalg.inv", "sorted", "itertools" or, for any object's method, ".sort".
    """
    remote = remote_of(subject)
    inner = remote or remote_of(vars(subject).get("_module_"))
    session: Any = inner.peer if inner else subject._session
    assert isinstance(session, Session)
    session.module()  # so that a syntax error is told as one
    session.transcript.last_call = None
    program = session.program
    modules = within_reach(program.modules, program.name)
    own = [chunk for name in modules if name not in program.provided for chunk in modules[name]]
    statements = [(chunk, statement) for chunk in own for statement in _parsed(chunk)]
    aliases = _aliases([statement for _, statement in statements])
    in_answer = [s for c, s in statements if c in modules[program.name] and not c.fills_gaps]
    start = {remote.origin.name} if remote else {name for s in in_answer for name in _bound(s)}
    used = _used_by(start, statements)
    if not any(isinstance(statement, _DEFINITIONS) for statement in in_answer):  # a script
        used = statements
    for chunk, statement in used:
        for node in ast.walk(statement):
            if what := next(_broken(node, rules, aliases, used), None):
                line = getattr(node, "lineno", statement.lineno)
                code = chunk.text.split("\n")[line - 1].strip()[:200]
                raise Failure(
                    f"This exercise doesn't allow {what}.",
                    f"The code uses {what}: solve it without.",
                    frames=(Frame(chunk.file, line, "", code),),
                )
    for chunk, statement in used:
        if remote and "raise NotImplementedError" in ast.unparse(statement):
            raise Failure(f"{remote.origin.name} in {chunk.file} is not written yet.")


def source_of(chunks: Sequence[Chunk], name: str) -> str:
    """Of the function or class of this name, or with no name of the whole module."""
    if not name:
        return "\n".join(chunk.text for chunk in chunks)
    for chunk in reversed(chunks):
        for node in (node for top in reversed(_parsed(chunk)) for node in ast.walk(top)):
            if isinstance(node, _DEFINITIONS) and node.name == name:
                return f"{ast.get_source_segment(chunk.text, node, padded=True)}\n"
    raise OSError("could not get source code")


def _parsed(chunk: Chunk) -> list[ast.stmt]:
    with (
        suppress(SyntaxError, ValueError, RecursionError),
        warnings.catch_warnings(action="ignore"),
    ):
        return ast.parse(chunk.text).body
    return []


def _bound(statement: ast.stmt) -> set[str]:
    if isinstance(statement, _DEFINITIONS):
        return {statement.name}
    nodes = list(ast.walk(statement))
    names = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    is_test = isinstance(statement, ast.If) and "__main__" in ast.unparse(statement.test)
    return set() if is_test else names | {n.name for n in nodes if isinstance(n, _DEFINITIONS)}


def _mentioned(node: ast.AST) -> set[str]:
    fields = (getattr(each, field, None) for each in ast.walk(node) for field in ("id", "attr"))
    return set(filter(None, fields))


def _used_by(names: set[str], statements: list[Statement]) -> list[Statement]:
    """Scratch work that the answer doesn't use breaks no rule."""
    binders: dict[str, list[Statement]] = {}
    renamed: dict[str | None, str] = {}
    for found in statements:
        for name in _bound(found[1]):
            binders.setdefault(name, []).append(found)
        renamed |= {a.asname: a.name for a in ast.walk(found[1]) if isinstance(a, ast.alias)}
    used: dict[int, Statement] = {}
    pending = list(names)
    while pending:
        name = pending.pop()
        for found in binders.pop(renamed.get(name, name), ()):
            used[id(found)] = found
            local = (
                _bound(found[1]) if not isinstance(found[1], _DEFINITIONS) else _locals(found[1])
            )
            pending += _mentioned(found[1]) - local
    return list(used.values())


def _locals(definition: ast.stmt) -> set[str]:
    nodes = list(ast.walk(definition))
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    attributes = {n.attr for n in nodes if isinstance(n, ast.Attribute)}
    return (stored | {n.arg for n in nodes if isinstance(n, ast.arg)}) - attributes


def _aliases(statements: list[ast.stmt]) -> dict[str, set[str]]:
    """The full names that each name may stand for. Under "*", the modules imported whole."""
    aliases: dict[str, set[str]] = {}
    for node in (node for statement in statements for node in ast.walk(statement)):
        match node:
            case ast.Import(names=names):
                for each in (each for each in names if each.asname):
                    aliases.setdefault(str(each.asname), set()).add(each.name)
            case ast.ImportFrom(module=str(module), names=names):
                for each in names:
                    full = module if each.name == "*" else f"{module}.{each.name}"
                    aliases.setdefault(each.asname or each.name, set()).add(full)
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Name() | ast.Attribute()):
                aliases.setdefault(name, set()).update(_full_names(node.value, aliases))
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) if node in statements:
                aliases.setdefault(name, set()).add(f"own.{name}")
    return aliases


def _full_names(node: ast.AST, aliases: dict[str, set[str]]) -> set[str]:
    match node:
        case ast.Name(id=name, ctx=ast.Load()):
            starred = {f"{module}.{name}" for module in aliases.get("*", ())}
            return set(sorted(aliases.get(name) or {name, *starred})[:20])
        case (
            ast.Attribute(value=owner, attr=name)
            | ast.Call(func=ast.Name(id="getattr"), args=[owner, ast.Constant(value=str(name)), *_])
        ):
            return {
                f"{full}.{name}".removeprefix("builtins.") for full in _full_names(owner, aliases)
            }
    return set()


def _broken(
    node: ast.AST, rules: tuple[str, ...], aliases: dict[str, set[str]], used: list[Statement]
) -> Iterator[str]:
    names = _full_names(node, aliases)
    for rule in rules:
        top, dot, rest = rule.partition(".")
        full = _SHORT_NAMES.get(top, top) + dot + rest
        if rule in _CONSTRUCTS:
            if isinstance(node, _CONSTRUCTS[rule]):
                yield _WORDS.get(rule, f"`{rule}`")
        elif rule == "recursion":
            if isinstance(node, ast.FunctionDef) and _calls_itself(node, used):
                yield "recursion"
        elif (not top and isinstance(node, ast.Attribute) and node.attr == rest) or any(
            f"{name}.".startswith(f"{full}.") for name in names
        ):
            yield f"`{rule}`"
    for name in names & _HIDING:
        yield f"`{name}`, which would hide what the code does"


def _calls_itself(function: ast.FunctionDef, used: list[Statement]) -> bool:
    def called(node: ast.AST) -> set[str]:
        targets = (ast.unparse(n.func) for n in ast.walk(node) if isinstance(n, ast.Call))
        return {target.removeprefix("self.") for target in targets}

    functions = [n for _, s in used for n in ast.walk(s) if isinstance(n, ast.FunctionDef)]
    reached = called(function)
    while more := {c for f in functions if f.name in reached for c in called(f)} - reached:
        reached |= more
    return function.name in reached
