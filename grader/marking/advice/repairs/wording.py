"""Says where a repair lies and of what kind it is, quoting only the learner's own code."""

import ast

from grader.marking.advice.repairs.edits import Edit, Kind
from grader.sandbox.facts.scene import Scene, name_called
from grader.text import shortened

_MOST_QUOTED = 60
_LOOK_AT = {
    Kind.INDENTATION: "the indentation of {}",
    Kind.OPERATOR: "the operator in {}",
    Kind.FUNCTION: "whether {} is the right function",
    Kind.NUMBER: "the number {}",
    Kind.TEXT: "the text {}",
    Kind.JUMP: "whether you mean {}",
    Kind.NEGATION: "whether {} is the right way round",
    Kind.ORDER: "the order in {}",
    Kind.BRACKETS: "what belongs inside which brackets in {}",
    Kind.RANGE: "where {} should start and end",
    Kind.NAME: "whether you mean {}",
    Kind.EXTRA: "whether all of {} is needed",
    Kind.STATEMENT: "whether {} is needed",
    Kind.SIGN: "the sign of {}",
    Kind.RETURN: "what `{}` gives when it reaches its end without a `return`",
    Kind.PLACE: "when {} should run",
    Kind.INDEX: "the index {}",
    Kind.METHOD: "whether {} is the right method",
    Kind.ARGUMENTS: "the arguments of {}",
    Kind.TERM: "whether something is missing from {}",
    Kind.STEP: "{}",
    Kind.INNER_STEP: "{}",
    Kind.VALUE: "{}",
    Kind.UPDATE: "whether {} should change as the loop goes on",
}


def pointing_at(edits: list[Edit], text: str) -> str:
    by_line: dict[int, list[str]] = {}
    for edit in sorted(edits, key=lambda edit: (edit.about.lineno, edit.about.col_offset)):
        by_line.setdefault(edit.about.lineno, []).append(_what(edit, Scene.at(edit.about, text)))
    places = [f"line {line}, check {', and '.join(parts)}" for line, parts in by_line.items()]
    changes = "one small change there makes" if len(edits) == 1 else "two small changes make"
    return f"In {'; and in '.join(places)}: {changes} this check pass."


def _what(edit: Edit, scene: Scene) -> str:
    about = edit.about
    if edit.kind is Kind.RETURN and isinstance(about, ast.FunctionDef):
        return _LOOK_AT[edit.kind].format(about.name)
    if edit.kind in (Kind.FUNCTION, Kind.METHOD):
        return _LOOK_AT[edit.kind].format(f"`{name_called(about) or ast.unparse(about)}`")
    first, _, more = (ast.get_source_segment(scene.text, about) or "").partition("\n")
    code = f"`{shortened(first + '…' * bool(more), _MOST_QUOTED)}`"
    is_index = edit.kind is Kind.INDEX
    if is_index and isinstance(about, ast.Subscript | ast.stmt):
        code = f"in {code}"
    elif is_index or isinstance(about, ast.Name | ast.Constant):
        parts = ast.Slice | ast.keyword | ast.UnaryOp
        around = next(node for node in scene.around(about) if not isinstance(node, parts))
        if context := scene.code(around, "") or scene.code(scene.parent, ""):
            code = f"{code} in {context}"
    return _LOOK_AT[edit.kind].format(code)
