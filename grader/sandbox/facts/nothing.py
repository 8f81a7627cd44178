"""Explains where a None came from."""

import ast

from grader.sandbox.facts.scene import FUNCTIONS, Function, Scene, bindings, name_called, within

_IN_PLACE = {"sort", "append", "extend", "insert", "reverse", "remove", "update", "add", "clear"}
_INSTEAD = {"sort": ", or use `sorted(…)`", "reverse": ", or use `[::-1]`"}


def used_none(scene: Scene) -> str | None:
    is_named = scene.said("NoneType|not None")
    match scene.node:
        case ast.Subscript(value=only) | ast.Attribute(value=only) if is_named:
            suspects = [only] if scene.said("'NoneType' object") else scene.operands
        case ast.BinOp():  # NumPy does not name it
            suspects = scene.operands
        case _:
            suspects = scene.operands if is_named else []
    known = [node for node in suspects if scene.value(node) is None]
    calls = [node for node in suspects if is_named and _gives_none(scene, node)]
    if not (found := known or calls):
        return "A value on this line is None, where a real one is needed." if is_named else None
    return (
        origin_of_none(scene, found[0])
        or f"{scene.code(found[0])} is None, so it can't be used here."
    )


def origin_of_none(scene: Scene, node: ast.expr) -> str | None:
    if not isinstance(node, ast.Name):
        return _gives_none(scene, node)
    scope = scene.function if scene.function and bindings(scene.function, node.id) else scene.tree
    sources = [scene.parents[binding] for binding in bindings(scope, node.id)]
    values = [source.value for source in sources if isinstance(source, ast.Assign)]
    if any(isinstance(value, ast.Constant) and value.value is None for value in values):
        return None
    causes = {_gives_none(scene, value) for value in values} - {None}
    return f"`{node.id}` is None. {causes.pop()}" if len(causes) == 1 else None


def _gives_none(scene: Scene, node: ast.expr) -> str | None:
    if not isinstance(node, ast.Call):
        return None
    name = name_called(node)
    own = [each for each in scene.definitions(name) if isinstance(each, FUNCTIONS)] if name else []
    if len(own) == 1 and can_end_without_return(own[0]):
        if any(isinstance(each, ast.Return) and each.value for each in within(own[0])):
            return f"`{name}` can reach its end without a `return`, and then gives None."
        return f"`{name}` has no `return`, so it gives None."
    if own:
        return None
    if name == "shuffle" or (name in _IN_PLACE and isinstance(node.func, ast.Attribute)):
        return (
            f"`.{name}()` works in place and gives None: "
            f"call it on a line of its own{_INSTEAD.get(name, '')}."
        )
    if name == "print":
        return "`print` only shows a value, and gives None."
    if name in ("match", "search", "fullmatch"):
        return f"`{name}` gives None where the pattern is not found: test for that first."
    if name == "get" and len(node.args) == 1:
        return "`.get()` gives None for a missing key: give it a default as well."
    return None


def can_end_without_return(function: Function) -> bool:
    is_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in within(function))
    return not is_generator and _falls_through(function.body)


def _falls_through(block: list[ast.stmt]) -> bool:
    """False where it is not plain to see."""
    if any(isinstance(statement, ast.Return | ast.Raise) for statement in block):
        return False
    match block[-1:]:
        case [ast.If(body=body, orelse=otherwise)]:
            return _falls_through(body) or _falls_through(otherwise)
        case [ast.With(body=body)] | [ast.For(orelse=body)]:
            return _falls_through(body)
        case [ast.While(test=ast.Constant()) | ast.Try() | ast.Match()]:
            return False
    return True
