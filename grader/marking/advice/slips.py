"""Finds, in the source of a function that failed, a line that runs but can't mean what it says."""

import ast
import re
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from typing import Any

import numpy as np

from grader.marking.advice.evidence import Advice, Evidence, Failures, by_function
from grader.marking.checks import Check
from grader.remote.failure import Failure
from grader.sandbox.facts.nothing import can_end_without_return, origin_of_none
from grader.sandbox.facts.scene import (
    FUNCTIONS,
    Function,
    Scene,
    bindings,
    name_called,
    nearest,
    parsed,
    walked,
    within,
)
from grader.suite.comparison import RETURNED_NONE

_SIZE = re.compile(r"^len\(|\.(shape|size)\b")
_ONCE = {"zip", "map", "filter", "enumerate", "reversed"}
_GIVE_A_COPY = {"upper", "lower", "strip", "lstrip", "rstrip", "title", "capitalize", "sorted"}


def point_out_slips(evidence: Evidence, failures: Failures) -> dict[Check, Advice]:
    @cache
    def slip_in(name: str) -> str | None:
        return next(_slips_in(name, evidence.answer.text), None)

    return {
        check: Advice(says)
        for check, why in failures.items()
        if why.call and not (why.raised or why.stopped) and (says := slip_in(why.call.origin.name))
    }


def find_unused_parameters(evidence: Evidence, failures: Failures) -> dict[Check, Advice]:
    """One that the reference uses. It may be there for convenience, so a repair is tried first."""
    found: dict[Check, Advice] = {}
    course = evidence.course
    solution = course.solution(evidence.program.name) if evidence.means else ""
    for name, group in _untold(evidence, failures).items():
        mine, theirs = (_definition(name or "", text) for text in (evidence.answer.text, solution))
        if mine and theirs and not _reads(mine) & {"locals", "vars"}:
            for own, other in zip(mine.args.args, theirs.args.args, strict=False):
                if not _uses(mine, own.arg) and _uses(theirs, other.arg):
                    uses = "uses only the size of" if own.arg in _reads(mine) else "never uses"
                    says = f"`{name}` {uses} its parameter `{own.arg}`, whose value is needed."
                    found |= {c: Advice(says) for c, why in group.items() if why.values}
    return found


def find_unused_results(evidence: Evidence, failures: Failures) -> dict[Check, Advice]:
    found: dict[Check, Advice] = {}
    for name, group in _untold(evidence, failures).items():
        function = _definition(name or "", evidence.answer.text)
        if function and (says := next(_lost_in(function), None)):
            found |= {check: Advice(says) for check, why in group.items() if not why.raised}
    return found


def _lost_in(function: Function) -> Iterator[str]:
    """A size that is not needed after all is common, and harmless."""
    nodes = list(within(function))
    if any(isinstance(node, ast.Global | ast.Nonlocal) for node in nodes):
        return
    for node in nodes:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if not (
                isinstance(value, ast.Constant)
                or _SIZE.search(ast.unparse(value))
                or name[0] == "_"
            ):
                says = f"Line {node.lineno} works out `{name}`"
                loops = [n for n in nodes if isinstance(n, ast.For) and node in n.body]
                if name not in _reads(function):
                    yield f"{says}, but nothing uses it."
                elif loops and name not in _reads(loops[0]) and _runs_to_its_end(loops[0]):
                    yield f"{says} on every turn of the loop, but only the last one is used."
            case ast.For(target=ast.Name(id=item), iter=ast.Name(id=items)):
                if f"{items}.index({item})" in ast.unparse(node):
                    yield f"`{items}.index({item})` finds only the first of equal items."


def _runs_to_its_end(loop: ast.For) -> bool:
    return not any(isinstance(node, ast.Break | ast.Continue) for node in ast.walk(loop))


def _untold(evidence: Evidence, failures: Failures) -> dict[str | None, dict[Check, Failure]]:
    """The failures of each function of which nothing has been said."""
    groups = by_function(evidence.attempt.failures).items()
    return {name: group for name, group in groups if group.keys() <= failures.keys()}


def _uses(function: Function, name: str) -> bool:
    """Whether it reads the name for more than its size."""
    sized = set(map(_measured, walked(function)))
    reads = (node for node in walked(function) if node not in sized)
    return any(_name_read(node) == name for node in reads)


def _measured(node: ast.AST) -> ast.AST | None:
    match node:
        case ast.Call(func=ast.Name(id="len"), args=[value]):
            return value
        case ast.Attribute(value=value, attr="shape" | "size"):
            return value
    return None


@lru_cache(maxsize=8)
def _reads(function: ast.AST) -> set[str | None]:
    return set(map(_name_read, walked(function)))


def _name_read(node: ast.AST) -> str | None:
    match node:
        case ast.Name(id=name, ctx=ast.Load()) | ast.AugAssign(target=ast.Name(id=name)):
            return name
    return None


def trace_returned_nones(evidence: Evidence, failures: Failures) -> dict[Check, Advice]:
    """For a function that has its `return`, and gives None all the same."""
    found = {}
    for check, failure in failures.items():
        call = failure.call
        if call and call.result is None and failure.advice == RETURNED_NONE:
            function = _definition(call.origin.name, evidence.answer.text)
            if function and (says := _why_none(function, evidence.answer.text)):
                found[check] = Advice(says)
        elif [*map(_holds_none, failure.values or ())] == [True, False]:
            causes = _nones_in(evidence.answer.text)
            if len(causes) == 1:
                found[check] = Advice(f"The result holds a None. {causes.pop()}")
    return found


def _holds_none(value: Any) -> bool:
    items = value.flat if type(value) is np.ndarray and value.dtype == object else ()
    return any(item is None for item in (value if type(value) in (list, tuple) else items))


def _nones_in(text: str) -> set[str]:
    """Why calls whose values are used may give None."""
    nodes = walked(parsed(text))
    unused = {node.value for node in nodes if isinstance(node, ast.Expr)}
    calls = (node for node in nodes if isinstance(node, ast.Call) and node not in unused)
    return {says for call in calls if (says := origin_of_none(Scene.at(call, text), call))}


def _definition(name: str, text: str) -> Function | None:
    named = [n for n in walked(parsed(text)) if isinstance(n, FUNCTIONS) and n.name == name]
    return named[0] if len(named) == 1 else None


def _why_none(function: Function, text: str) -> str | None:
    if can_end_without_return(function):
        return None
    values = [node.value for node in within(function) if isinstance(node, ast.Return)]
    causes = (origin_of_none(Scene.at(value, text), value) for value in values if value)
    return next(filter(None, causes), "The value that is returned is None.")


def locate_definitions(evidence: Evidence, failures: Failures) -> dict[Check, Advice]:
    """For a function or class that the suite asks for, and the module lacks."""
    found = {}
    for check, failure in failures.items():
        match failure.symptom if type(failure.symptom) is tuple else None:
            case "missing", str(name) if says := _where_is(name, evidence):
                found[check] = Advice(says)
    return found


def _where_is(name: str, evidence: Evidence) -> str | None:
    kinds = (*FUNCTIONS, ast.ClassDef)
    tree = parsed(evidence.answer.text)
    at_top = [node.name for node in within(tree) if isinstance(node, kinds)]
    if name in at_top:
        return None
    for outer in (node for node in ast.walk(tree) if isinstance(node, kinds)):
        if any(isinstance(node, kinds) and node.name == name for node in outer.body):
            return f"`{name}` is defined inside `{outer.name}`: move it to the left margin."
    wanted = evidence.course.names[evidence.program.name]
    others = [each for each in at_top if each not in wanted]
    longer = (each for each in others if each.startswith(name) and len(name) > 3)
    if near := nearest(name, others) or next(longer, None):
        return f"The checks call `{name}`, but yours is called `{near}`."
    if len(at_top) == len(others) == 1:
        return f"The checks call `{name}`, but the only definition here is `{others[0]}`."
    return None


def _slips_in(name: str, text: str) -> Iterator[str]:
    tree = parsed(text)
    functions = {node.name: node for node in walked(tree) if isinstance(node, FUNCTIONS)}
    is_class = any(isinstance(node, ast.ClassDef) for node in tree.body)
    reached = [each for each in (name, "__init__" if is_class else "") if each in functions]
    for each in reached:  # grows by the functions that these call
        for node in walked(functions[each]):
            if (called := name_called(node)) in functions and called not in reached:
                reached.append(called)
            if isinstance(node, ast.stmt | ast.expr) and (says := _slip(node, text, functions)):
                yield f"In line {node.lineno}, {says}"
        yield from _kept_or_used_up(functions[each], tree)


def _kept_or_used_up(function: ast.AST, tree: ast.Module) -> Iterator[str]:
    nodes = list(within(function))
    for node in nodes:
        match node:
            case ast.Attribute(value=ast.Name(id=name), attr="append"):
                is_global = bindings(tree, name) and not bindings(function, name)
                if is_global and f"{name}.clear" not in ast.unparse(tree):
                    yield f"`{name}` is made outside the function, so it grows with every call."
            case ast.Assign(targets=[ast.Name(id=name)], value=made) if name_called(made) in _ONCE:
                loops = [n.iter for n in nodes if isinstance(n, ast.For | ast.comprehension)]
                uses = sum(isinstance(n, ast.Name) and n.id == name for n in loops)
                if (
                    uses > 1
                    and len(bindings(function, name)) == 1
                    and ast.If not in map(type, nodes)
                ):
                    yield f"`{name}` is used up by its first loop: make a `list(…)` of it."


def _slip(node: ast.AST, text: str, own: Collection[str]) -> str | None:
    match node:
        case ast.BoolOp(op=ast.Or(), values=[ast.Compare(), *_, ast.Constant(value=last)]):
            if last and last is not True:
                return "the `or` is always true: compare on both sides of it, or use `in (…)`."
        case ast.Assign(value=value) if any(isinstance(part, ast.UAdd) for part in ast.walk(value)):
            if "=+" in (ast.get_source_segment(text, node) or ""):
                return "`=+` replaces the value: to add to it, write `+=`."
        case ast.For(body=body) | ast.While(body=body) if _always_returns(body):
            if not any(isinstance(inner, ast.Continue | ast.Break) for inner in ast.walk(node)):
                return "the loop never gets past its first turn, since it always meets a `return`."
        case ast.BinOp(op=ast.Div(), left=ast.BinOp(op=ast.Pow(), right=ast.Constant(value=1))):
            return "`** 1/2` raises to the power 1 and then divides: put the fraction in brackets."
        case ast.BinOp(op=ast.BitXor(), right=ast.Constant(value=2 | 3)):
            return "`^` is not a power in Python: that is `**`."
        case ast.Expr(value=ast.Compare(ops=[ast.Eq()])):
            return "`==` compares, and the answer is not used: to assign, write `=`."
        case ast.Expr(value=call) if name_called(call) in _GIVE_A_COPY - set(own):
            return f"`{name_called(call)}` gives a new value, which is not kept: assign it."
        case ast.For(iter=ast.Name(id=name)) if _shrinks(node, name):
            return f"the loop runs over `{name}` while removing from it, which skips items."
    return None


def _always_returns(block: list[ast.stmt]) -> bool:
    return any(
        isinstance(node, ast.Return)
        or (isinstance(node, ast.If) and all(map(_always_returns, (node.body, node.orelse))))
        for node in block
    )


def _shrinks(loop: ast.For, name: str) -> bool:
    nodes = list(ast.walk(loop))
    removals = (n.value for n in nodes if isinstance(n, ast.Attribute) and n.attr == "remove")
    leaves = any(isinstance(node, ast.Break | ast.Return) for node in nodes)
    return not leaves and any(isinstance(n, ast.Name) and n.id == name for n in removals)
