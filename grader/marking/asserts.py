"""Feedback for a plain `assert` or `assertEqual` that fails, or a suite that trips over a result.

The suite's code is never quoted.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import FrameType
from typing import Any, NamedTuple

from grader.remote.calls import NO_RESULT, Call, Transcript
from grader.remote.display import show
from grader.remote.failure import Failure
from grader.remote.standins import Rules, as_data, remote_of
from grader.suite.checks import RESULT, as_failure
from grader.suite.comparison import TOLERANCE, difference, side_by_side
from grader.suite.describe import kind_of
from grader.suite.scripts import Finished
from grader.text import shortened

_FAILED, _LEFT, _RIGHT, _EXPECTED = "@failed", "@left", "@right", "@expected"
_NAMED_AS_EXPECTED = re.compile(r"expect|want|correct|desired|truth|solution|^exp$", re.IGNORECASE)
_BUILDERS = {"approx", "pytest", "np", "pd", "set", "frozenset", "list", "tuple", "dict", "range"}
_CLOSE = {"allclose", "isclose", "array_equal", "equal"}
_RELATIONS = {
    "Eq": "Equal",
    "NotEq": "NotEqual",
    "Lt": "Less",
    "LtE": "LessEqual",
    "Gt": "Greater",
    "GtE": "GreaterEqual",
}
"""By the operator's name in `ast`. The others are called the same in unittest."""
_SHOULD = {
    "NotEqual": "should differ from",
    "NotAlmostEqual": "should differ from",
    "IsNot": "should not be",
    "Less": "should be less than",
    "LessEqual": "should be at most",
    "Greater": "should be more than",
    "GreaterEqual": "should be at least",
    "In": "should be in",
    "NotIn": "should not be in",
    "CountEqual": "should hold the same items as",
    "Regex": "should match",
    "NotRegex": "should not match",
}
_ALONE = {"True": "be true", "False": "be false", "IsNone": "be None", "IsNotNone": "not be None"}
_TESTING = re.compile(r"unittest\.case|(numpy|pandas|torch)\._?testing")
_STREAMS = {"stdout": "the output", "stderr": "the error output", "exit_code": "the exit code"}


class Claim(NamedTuple):
    """What a test asserted, and found false."""

    relation: str
    operands: tuple[Any, ...]
    message: object = None
    expected: int | None = None
    """Which operand is the expected one, if the test's text shows that."""


class _Failed(AssertionError):
    def __init__(self, *claim: Any) -> None:
        self.claim = Claim(*claim)
        super().__init__(*[self.claim.message] * (self.claim.message is not None))


NAMES = {_FAILED: _Failed}
"""For the modules that `KeepOperands` has rewritten."""


class KeepOperands(ast.NodeTransformer):
    """Rewrites each `assert` to raise an error that holds what it compared."""

    def visit(self, node: ast.AST) -> Any:
        return node if isinstance(node, ast.expr) else super().visit(node)  # it holds no statement

    def visit_Module(self, node: ast.Module) -> Any:
        """Also notes, by line, which argument of each call such as `assertEqual` is expected."""
        sides = {
            line: _expected_among(call.args[:2])
            for call in ast.walk(node)
            if isinstance(call, ast.Call) and "assert" in getattr(call.func, "attr", "")
            for line in range(call.lineno, (call.end_lineno or call.lineno) + 1)
        }
        self.generic_visit(node)
        table = ast.parse(repr(sides), mode="eval").body
        node.body.append(ast.Assign([ast.Name(_EXPECTED, ast.Store())], table))
        return node

    def visit_Assert(self, node: ast.Assert) -> Any:
        test, relation = node.test, "True"
        if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):  # to tell which failed
            parts = (ast.copy_location(ast.Assert(part, node.msg), node) for part in test.values)
            return [statement for part in parts for statement in self.visit_Assert(part)]
        match test:
            case ast.Compare(ops=[operator]):
                operands = [test.left, test.comparators[0]]
                test.left, test.comparators[0] = _name(_LEFT), _name(_RIGHT)
                relation = _RELATIONS.get(name := type(operator).__name__, name)
            case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name), args=[a, b, *_]) if (
                name in (*_CLOSE, "isinstance") and ast.Starred not in (type(a), type(b))
            ):
                operands, test.args[:2] = [a, b], [_name(_LEFT), _name(_RIGHT)]
                relation = "IsInstance" if name == "isinstance" else "AlmostEqual"
            case ast.UnaryOp(op=ast.Not()):
                operands, test.operand, relation = [test.operand], _name(_LEFT), "False"
            case _:
                operands, test = [test], _name(_LEFT)
        names = (_LEFT, _RIGHT)[: len(operands)]
        expected = _expected_among(operands)
        kept = ast.Tuple([*map(_name, names)], ast.Load())
        claim = [
            ast.Constant(relation),
            kept,
            node.msg or ast.Constant(None),
            ast.Constant(expected),
        ]
        failed = ast.Raise(ast.Call(_name(_FAILED), claim, []))
        statements = [
            *(
                ast.Assign([ast.Name(n, ast.Store())], v)
                for n, v in zip(names, operands, strict=True)
            ),
            ast.If(ast.UnaryOp(ast.Not(), test), [failed], []),
            ast.Delete([ast.Name(name, ast.Del()) for name in names]),
        ]
        return [ast.copy_location(statement, node) for statement in statements]


def _name(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _expected_among(operands: list[ast.expr]) -> int | None:
    """The one that is written out, or named as such."""
    for position, operand in enumerate(operands if len(operands) == 2 else ()):
        names = {part.id for part in ast.walk(operand) if isinstance(part, ast.Name)}
        if names <= _BUILDERS or any(map(_NAMED_AS_EXPECTED.search, names)):
            return position
    return None


def explain_assertion(error: BaseException, transcript: Transcript) -> Failure:
    """Its `call` is the one that gave the wrong value, where that can be told."""
    call, said = transcript.last_call, _text(error)
    result = call.result if call else NO_RESULT
    symptom = [said.partition("\n")[0] if result is NO_RESULT else result] if call else None
    claim = error.claim if isinstance(error, _Failed) else _claim_in(_frames(error))
    if claim:
        failure = _explain_claim(claim, transcript)
        said = _text(claim.message)
    elif said.startswith("Regex pattern did not match") or '" does not match "' in said:
        message = show(_text(error.__context__))
        return Failure(f"It raised the right kind of exception, but the wrong message: {message}")
    elif unraised := re.match(r"DID NOT RAISE .*?(\w+)\W*$|(\w+) not raised", said):
        name = unraised[1] or unraised[2]
        gave = "It raised nothing" if remote_of(result) else _gave(result)
        return Failure(f"{gave}, but should have raised {name}.", symptom=symptom)
    else:
        failure = _beside_reference(call) or Failure(f"{_gave(result)}.")
        if not (type(error) is AssertionError or type(error).__name__ == "Failed"):
            said = ""  # not the author's own words
        if not said and failure.symptom is None:
            failure.detail += " That is not what this check expects."
    failure.detail += f"\n{said}" if said else ""
    failure.symptom = symptom or failure.symptom
    return failure


def _text(value: object) -> str:
    """The str() of a stand-in would run the learner's code again."""
    parts = value.args if isinstance(value, BaseException) else (value,)
    if value is None or any(map(remote_of, parts)):
        return ""
    return shortened(str(value), 1000).strip()


def _gave(result: Any) -> str:
    has_value = result is not NO_RESULT and not remote_of(result)
    return f"It gave {show(result)}" if has_value else "It did not behave as it should"


def _frames(error: BaseException) -> Iterator[FrameType]:
    entry = error.__traceback__
    while entry:
        yield entry.tb_frame
        entry = entry.tb_next


def _claim_in(frames: Iterable[FrameType]) -> Claim | None:
    """From the arguments of the library's assertion that the test called."""
    expected = None
    for frame in frames:
        if sides := frame.f_globals.get(_EXPECTED):
            expected = sides.get(frame.f_lineno)
        code, found = frame.f_code, dict(frame.f_locals)
        if code.co_name.startswith("assert") and _TESTING.match(frame.f_globals["__name__"]):
            names = [name for name in code.co_varnames[: code.co_argcount] if name != "self"]
            relation = code.co_name.removeprefix("assert")
            count = 1 if relation in _ALONE else 2
            if relation.startswith(("Raises", "Warns")) or not found.keys() >= {*names[:count]}:
                return None
            if relation not in (*_SHOULD, *_ALONE, "IsInstance", "Is"):
                is_exact = relation.endswith("Equal") and "Almost" not in relation
                relation = "Equal" if is_exact else "AlmostEqual"
            said = found.get("msg") or found.get("err_msg")
            is_theirs = relation in _ALONE and " is not " in str(said)  # unittest's own wording
            if is_theirs:
                said = str(said).partition(" : ")[2]
            if "desired" in names:  # NumPy's own name for it
                expected = 1
            operands = tuple(found[name] for name in names[:count])
            return Claim(relation, operands, said or None, expected)
    return None


def _explain_claim(claim: Claim, transcript: Transcript) -> Failure:
    side, call, name = _whose(claim, transcript)
    if not name and (failure := _beside_reference(call)):
        return failure
    operands = [_readable(operand) for operand in claim.operands]
    got, other = operands[side or 0], operands[-1 - (side or 0)]
    is_derived = call and not name and call.result is not NO_RESULT and not remote_of(call.result)
    gave = f"{_gave(call.result)}.\n" if call and is_derived else ""
    name = name or "what the test made of it"
    if claim.relation in _ALONE:
        failure = Failure(f"{name} should {_ALONE[claim.relation]}, but is {show(got)}")
    elif claim.relation == "IsInstance":
        kinds = claim.operands[1] if type(claim.operands[1]) is tuple else claim.operands[1:]
        wanted = " or ".join(getattr(kind, "__name__", str(kind)) for kind in kinds)
        failure = Failure(f"{name} should be of type {wanted}, but is {kind_of(claim.operands[0])}")
    elif claim.relation in _SHOULD:
        should = _SHOULD[claim.relation]
        failure = Failure(f"{show(operands[0])} {should} {show(operands[1])}")
    elif claim.relation == "Equal" and _look_alike(*claim.operands):
        failure = Failure(f"Both are {show(got)}, but your `__eq__` says that they differ.")
    elif side is None:
        failure = Failure(f"These should be equal, but are not:  {show(got)}  and  {show(other)}")
    else:
        failure = _inequality(got, other, name, exact=claim.relation != "AlmostEqual")
    failure.detail, failure.call = gave + failure.detail, call
    return failure


def _look_alike(*operands: Any) -> bool:
    """Whether they are objects of one of the learner's classes, which nothing else tells apart."""
    first, second = operands
    is_alike = remote_of(first) and type(first) is type(second)
    return bool(is_alike) and show(_readable(first)) == show(_readable(second))


def _inequality(got: Any, expected: Any, name: str, *, exact: bool) -> Failure:
    if type(expected).__module__.startswith("_pytest"):  # approx
        expected, exact = expected.expected, False
    found = None
    with suppress(Exception, Failure):
        found = difference(got, expected, 0.0 if exact else TOLERANCE) or difference(
            got, expected, 0.0
        )
    if found:
        return as_failure(found, name, symptom=[got], values=(got, expected))
    if type(got) is not type(expected):
        wanted, given = (f"the {type(v).__name__} {show(v)}" for v in (expected, got))
        return Failure(f"{name} should be {wanted}, but is {given}", values=(got, expected))
    same = "should be the very same object" if show(got) == show(expected) else "differs"
    return Failure(f"{name} {same}:  {side_by_side(got, expected)}", values=(got, expected))


def _whose(claim: Claim, transcript: Transcript) -> tuple[int | None, Call | None, str]:
    """Which operand came from the learner, from which call, and what to call it."""
    sides = {n: value for n, value in enumerate(claim.operands) if n != claim.expected}
    last, error = transcript.last_call, transcript.last_error
    known: list[tuple[Any, Call | None, str]] = []
    if error is not None:
        known += [(part, last, "the exception's message") for part in error.args[:1]]
        known.append((type(error), last, "the exception's class"))
    for call in reversed(transcript.recent):
        known.append((call.result, call, call.origin.name if call.is_read else RESULT))
        if type(call.result) is Finished:
            known += [(getattr(call.result, field), call, name) for field, name in _STREAMS.items()]
    if last and last.result is None:
        known += [
            (value, last, f"afterwards, argument {n}") for n, value in enumerate(last.passed, 1)
        ]
    # A small number is the same object wherever it comes from, so the latest result counts.
    found = {
        side: (origin, name)
        for value, origin, name in reversed(known)
        for side, operand in sides.items()
        if operand is value
    }
    if len(found) == 2:  # an object that the test has just built is what it expects
        found = {n: (c, name) for n, (c, name) in found.items() if not (c and _builds(c))}
    if len(found) == 1:
        ((side, (origin, name)),) = found.items()
        return side, origin, name
    for side, operand in sides.items():
        if type(operand) is str and operand and operand == transcript.last_printed:
            return side, last, "what it printed"
    return next(iter(sides)) if len(sides) == 1 else None, last, ""


def _builds(call: Call) -> bool:
    return isinstance(call.function, type)


class _Object:
    """One of the learner's, as its own `repr` shows it."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Object) and other.text == self.text


def _readable(value: Any, depth: int = 0) -> Any:
    if type(value) in (list, tuple) and len(value) <= 16 and depth < 3:
        return type(value)(_readable(item, depth + 1) for item in value)
    remote = remote_of(value)
    if remote and remote.rules is not Rules.STRICT:
        with suppress(Exception, Failure):
            data = as_data(value)
            text = repr(value) if remote_of(data) else ""
            return data if not text or " at 0x" in text else _Object(shortened(text, 160))
    return value


def _beside_reference(call: Call | None) -> Failure | None:
    remote = call and remote_of(call.function)
    if not (call and remote and remote.rules is Rules.STRICT) or call.result is NO_RESULT:
        return None
    if remote_of(call.result) or not (expected := steady_expectation(call)):
        return None
    found = difference(call.result, expected[0])
    values = call.result, expected[0]
    return as_failure(found, symptom=[call.result], values=values) if found else None


def steady_expectation(call: Call) -> tuple[Any] | None:
    """What the reference gives, if this is a plain function whose reference always gives that."""
    if call.origin.made_by:  # a method: the reference has no such object
        return None
    try:
        expected = call.expected()
        return None if difference(call.expected(), expected) else (expected,)
    except (Exception, SystemExit):
        return None
