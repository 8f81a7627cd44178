"""Explains a call that could not be made: of something that is no function, or wrongly."""

import ast
import builtins
import inspect
from contextlib import suppress

from grader.sandbox.facts.evaluation import UNKNOWN, is_function, is_module, kind_named
from grader.sandbox.facts.scene import FUNCTIONS, Function, Scene, nearest


def not_callable(scene: Scene) -> str | None:
    found = scene.said(r"'([\w.]+)' object is not callable")
    if not (found and isinstance(scene.node, ast.Call) and scene.operands == [scene.node.func]):
        return None
    called, kind = scene.node.func, kind_named(found[1])
    says = f"{scene.code(called)} is {kind}, not a function"
    match called:
        case ast.Name(id=name) if name in vars(builtins) or scene.definitions(name):
            return f"{says}: your variable hides the function of that name, so rename it."
        case ast.Attribute(attr=name) if scene.definitions(name):
            return f"{says}: the attribute hides the method of that name, so rename one."
        case ast.Attribute(attr="shape") if scene.node.args:
            return f"{says}: index it with square brackets, as in `.shape[0]`."
    if is_module(scene.value(called)):
        return f"{says}: call something that is in it, after a dot."
    if not (scene.node.args or scene.node.keywords):
        return f"{says}: leave out the `()`."
    if kind == "a string":
        return f"{says}: to choose a function by its name, use `if`, or a dict of functions."
    if kind in ("a list", "a tuple", "a dict", "an array"):
        return f"{says}: to take an item from it, use square brackets."
    if kind in ("a whole number", "a float"):
        return f"{says}: to multiply, write `*` before the bracket."
    return f"{says}."


def wrong_arguments(scene: Scene) -> str | None:
    if scene.said(r"^\w+\(\) takes no arguments$") and scene.definitions(
        scene.message.split("(")[0]
    ):
        return "The class has no constructor: that is `__init__`, with two _ on each side."
    if scene.said(r"__init__\(\) should return None"):
        return "`__init__` must not return a value: it stores values on `self`."
    problem = r"takes|missing|got an unexpected|got multiple|expected"
    if not (
        found := scene.said(
            rf"^(?:[\w.]+\.<locals>\.)*(?:[\w.]*?(\w+)\.)?(\w+)(?:\(\))? ({problem}) "
        )
    ):
        return None
    owner, name, problem = found.groups()
    own, is_method = _definition(scene, owner, name)
    if own and is_method and (says := _about_self(scene, own, problem)):
        return says
    if keyword := scene.said(r"unexpected keyword argument '(\w+)'"):
        return _unknown_keyword(scene, own, scene.called or name, keyword[1])
    if not scene.said("argument"):
        return None
    if scene.said("no keyword arguments"):
        return f"`{name}` takes its arguments by position, without names."
    if twice := scene.said(r"multiple values for (?:keyword )?argument '(\w+)'"):
        return f"`{name}` is given `{twice[1]}` twice: once by position, and once by name."
    if not own:
        return f"`{scene.called or name}` is given the wrong number of arguments."
    signature = f"`{name}({ast.unparse(own.args)})`"
    amount = "too few" if problem == "missing" else "too many"
    if not scene.node:
        return (
            f"The check's call does not fit {signature}: keep the parameters that were asked for."
        )
    return f"This call gives {amount} arguments for {signature}."


def _definition(scene: Scene, owner: str | None, name: str) -> tuple[Function | None, bool]:
    classes = [each for each in scene.definitions(owner or "?") if isinstance(each, ast.ClassDef)]
    if owner and not classes:
        return None, False
    found = [node for each in classes for node in each.body] or scene.definitions(name)
    functions = [each for each in found if isinstance(each, FUNCTIONS) and each.name == name]
    return (functions[-1] if functions else None), bool(classes)


def _about_self(scene: Scene, method: Function, problem: str) -> str | None:
    if method.decorator_list:
        return None
    first = [each.arg for each in (*method.args.posonlyargs, *method.args.args)][:1]
    if first not in (["self"], ["cls"], ["this"]) and problem in ("takes", "got multiple"):
        return f"`{method.name}` lacks `self`: a method gets its object as its first parameter."
    match scene.node:
        case ast.Call(args=[ast.Name(id="self"), *_]) if problem in ("takes", "got multiple"):
            return f"`self` is passed to `{method.name}` by itself: leave it out of the brackets."
        case ast.Call(func=ast.Attribute(value=owner)) if problem == "missing":
            if issubclass(type(scene.value(owner)), type):
                return f"`{method.name}` is called on the class: call it on an object of the class."
    return None


def _unknown_keyword(scene: Scene, own: Function | None, name: str, keyword: str) -> str:
    known = [each.arg for each in (*own.args.args, *own.args.kwonlyargs)] if own else []
    function = scene.value(scene.node.func) if isinstance(scene.node, ast.Call) else UNKNOWN
    if not own and is_function(function):
        with suppress(ValueError, TypeError):
            known = [*inspect.signature(function).parameters]
    says = f"`{name}` has no parameter called `{keyword}`"
    usual = {"shape": "size", "size": "shape", "dim": "axis", "keepdim": "keepdims"}.get(keyword)
    if near := nearest(keyword, known) or (
        usual if not own and (usual in known or not known) else ""
    ):
        return f"{says}: did you mean `{near}`?"
    return f"{says}."


def endless_recursion(scene: Scene) -> str | None:
    function = scene.function
    match scene.node, function and function.body[-1]:
        case ast.Call(func=ast.Name(id=name), args=args), _ if function and name == function.name:
            has_way_out = (
                isinstance(n, ast.If | ast.IfExp | ast.BoolOp) for n in ast.walk(function)
            )
            if args and not any(has_way_out):
                return f"`{name}` always calls itself, so it never ends."
    return None


def stopped_in_debugger(scene: Scene) -> str | None:
    if scene.called in ("breakpoint", "set_trace") or type(scene.error).__name__ == "BdbQuit":
        return "Your code starts the debugger, as `breakpoint()` does: remove that line."
    return None
