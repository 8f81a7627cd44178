"""Explains a name, attribute or import that was not found."""

import ast
import sys
from typing import Any

import numpy as np

from grader.sandbox.facts.evaluation import (
    UNKNOWN,
    attributes,
    class_name,
    is_a,
    is_array,
    is_function,
    is_module,
    kind,
)
from grader.sandbox.facts.scene import FUNCTIONS, Scene, bindings, bound_name, nearest, within

_FROM_OTHER_LANGUAGES = {
    "true": "True",
    "TRUE": "True",
    "false": "False",
    "FALSE": "False",
    **dict.fromkeys(("none", "null", "NULL", "nil", "undefined"), "None"),
    "this": "self",
    "xrange": "range",
    "raw_input": "input",
}
_ALIASES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot", "sns": "seaborn"}
_PACKAGES = {"numpy", "pandas", "scipy", "sklearn", "matplotlib", "torch"}
_USUAL_IMPORTS = {
    "math": "sqrt exp log log2 log10 sin cos tan tanh pi e floor ceil factorial gcd inf",
    "collections": "Counter defaultdict deque namedtuple OrderedDict",
    "itertools": "permutations combinations pairwise groupby",
    "functools": "reduce lru_cache",
    "random": "randint shuffle",
    "dataclasses": "dataclass",
    "copy": "deepcopy",
}
_OTHER_METHODS: dict[type, dict[str, str]] = {
    list: {"push": "append", "add": "append", "find": "index", "indexOf": "index"},
    set: {"append": "add", "push": "add", "extend": "update"},
    dict: {"iteritems": "items", "entries": "items"},
    str: {"trim": "strip", "toUpperCase": "upper", "toLowerCase": "lower", "indexOf": "find"},
    np.random.Generator: {"randn": "standard_normal", "rand": "random", "randint": "integers"},
}


def undefined_name(scene: Scene) -> str | None:
    if not (found := scene.said(r"(?:name|variable) '(\w+)'")) or not scene.frame:
        return None
    name, frame, function = found[1], scene.frame, scene.function
    if isinstance(scene.error, UnboundLocalError) or scene.said("free variable"):
        return _unassigned(scene, name)
    if name in _FROM_OTHER_LANGUAGES:
        return f"`{name}` is written `{_FROM_OTHER_LANGUAGES[name]}` in Python."
    if name == "self" and function:
        return f"`self` is not a parameter of `{function.name}`: a method has it as its first."
    if "self" in frame.f_locals and name in attributes(frame.f_locals["self"]):
        return f"`{name}` belongs to the object: write `self.{name}`."
    if at_top := bindings(scene.tree, name):
        line = getattr(at_top[0], "lineno", 0)
        return f"`{name}` has no value yet: line {line}, which gives it one, failed or has not run."
    if says := _not_imported(scene, name):
        return says
    if _may_be_text(scene):
        return f"`{name}` is not defined. If it is meant as text, put it in quotes."
    if near := _near_name(scene):
        return f"`{name}` is not defined: did you mean `{near}`?"
    for other in ast.walk(scene.tree):
        if isinstance(other, FUNCTIONS) and other is not function and bindings(other, name):
            return f"`{name}` exists only inside `{other.name}`: it can't be used out here."
    says = f"`{name}` is never given a value: define or import it, or use a name that you have"
    given = ", ".join(f"`{each.arg}`" for each in function.args.args[:8]) if function else ""
    return f"{says} ({given})." if given else f"{says}."


def _may_be_text(scene: Scene) -> bool:
    match scene.parent:
        case ast.Dict(keys=keys):
            return scene.node in keys
        case ast.Compare(left=other, ops=[ast.Eq() | ast.NotEq()]):
            return is_a(scene.value(other), str) and not _near_name(scene)
    return False


def _near_name(scene: Scene) -> str | None:
    """Only one whose value could stand in this place: `rng.normal` is no slip for `range`."""
    frame, node = scene.frame, scene.node
    if not (frame and isinstance(node, ast.Name)):
        return None
    # A comprehension's frame has only the variables that it uses.
    outer = frame.f_back if frame.f_code.co_name.endswith(("comp>", "genexpr>")) else None
    unseen = dict.fromkeys(_variables(scene.function) if outer and scene.function else (), UNKNOWN)
    known = {**frame.f_globals, **unseen, **frame.f_locals}
    match scene.parent:
        case ast.Attribute(attr=attr):
            known = {
                n: v
                for n, v in known.items()
                if v is UNKNOWN or n == "self" or attr in attributes(v)
            }
        case ast.Call(func=scene.node):
            known = {n: v for n, v in (frame.f_builtins | known).items() if callable(v)}
        case ast.ExceptHandler() | ast.Raise() | ast.ClassDef():
            known |= frame.f_builtins
        case _:
            known = {
                n: v for n, v in known.items() if not (is_module(v) or is_function(v))
            } or known
    return nearest(node.id, known)


def _variables(function: ast.AST) -> list[str]:
    return [name for node in within(function) if (name := bound_name(node))]


def _not_imported(scene: Scene, name: str) -> str | None:
    assert scene.frame
    imported = {
        attributes(value).get("__name__"): alias
        for alias, value in scene.frame.f_globals.items()
        if is_module(value)
    }
    if name in _ALIASES:
        return f"`{name}` is not imported: add `import {_ALIASES[name]} as {name}` at the top."
    if isinstance(scene.parent, ast.Attribute):
        if name in imported:
            return f"You imported {name} as `{imported[name]}`, so call it that."
        is_own = any(f"/{file}".endswith(f"/{name}.py") for file in scene.texts)
        module = sys.modules.get(name)
        has_it = not module or scene.parent.attr in attributes(module)
        if is_own or name in _PACKAGES or (name in sys.stdlib_module_names and has_it):
            return f"`{name}` is not imported: add `import {name}` at the top."
    is_called = isinstance(scene.parent, ast.Call) and scene.parent.func is scene.node
    if not is_called and (_near_name(scene) or name not in ("e", "pi", "inf", "dataclass")):
        return None
    for module_name, alias in imported.items():
        if name in attributes(scene.frame.f_globals[alias]):
            return (
                f"`{name}` is not defined by itself. For {module_name}'s, write `{alias}.{name}`."
            )
    for module_name, names in _USUAL_IMPORTS.items():
        if name in names.split():
            return f"`{name}` is not imported: add `from {module_name} import {name}` at the top."
    for file, text in scene.texts.items():
        if text != scene.text and f"\ndef {name}(" in f"\n{text}" and file.endswith(".py"):
            return f"`{name}` is defined in {file}, but is not imported here."
    return None


def _unassigned(scene: Scene, name: str) -> str | None:
    frame, function = scene.frame, scene.function
    if not (frame and function):
        return None
    outer = frame.f_globals.get(name, frame.f_builtins.get(name))
    is_called = isinstance(scene.parent, ast.Call) and scene.parent.func is scene.node
    if is_module(outer) or (callable(outer) and is_called):
        return (
            f"`{function.name}` has a variable called `{name}`, which hides the other `{name}` on "
            "all of its lines: rename the variable."
        )
    if name in frame.f_globals:
        return (
            f"`{function.name}` assigns to `{name}`, which makes it a new, local variable with no "
            "value yet: start it inside the function, or pass it in."
        )
    statement = next(node for node in scene.around(scene.node) if isinstance(node, ast.stmt))
    if all(statement in scene.around(node) for node in bindings(function, name)):
        return f"`{name}` is updated before it has a value: give it a starting value first."
    return f"`{name}` has no value here: for this input, no line that assigns to it has run yet."


def missing_attribute(scene: Scene) -> str | None:
    error: Any = scene.error
    if type(error) is not AttributeError or not is_a(error.name, str):
        return None
    if scene.frame and error.name != getattr(scene.node, "attr", None):
        return None  # a library looked for it
    name = str(error.name)
    owner: Any = error.obj
    node = scene.node.value if isinstance(scene.node, ast.Attribute) else None
    what = scene.code(node, "the value")
    if isinstance(node, ast.Name) and not is_module(owner) and _is_imported(scene, node.id):
        return (
            f"Here {what} is {kind(owner)}, and hides the module of that name: rename the "
            f"variable, or import what you need with `from … import {name}`."
        )
    if scene.definitions(class_name(owner)):
        return _missing_from_object(scene, owner, name)
    if is_module(owner):
        return _missing_from_module(what if node else "your file", owner, name)
    other = next((m[name] for k, m in _OTHER_METHODS.items() if is_a(owner, k) and name in m), None)
    if is_function(owner):
        return f"{what} is a function that is not called: it needs `()` before `.{name}`."
    says = f"{what} is {kind(owner)}, which has no `{name}`"
    if name in ("length", "len") and "__len__" in attributes(owner):
        return f"{says}: use `len(…)`."
    if is_a(owner, list, tuple) and name in vars(np.ndarray) and "np" in scene.text:
        return f"{says}: that is for NumPy arrays."
    if is_a(owner, list) and name == "join":
        return f'{says}: the separator comes first, as in `", ".join(items)`.'
    if is_a(owner, dict) and name in [key for key in owner if is_a(key, str)]:
        return f'{says}: a key goes in square brackets, `["{name}"]`.'
    if name in ("append", "extend") and is_a(owner, dict, str, tuple, np.ndarray):
        return f"{says}: that is for lists."
    if near := other or nearest(name, attributes(owner)):
        return f"{says}: did you mean `{near}`?"
    if is_array(owner) and is_function(vars(np).get(name)):
        return f"{says}: write `np.{name}(…)`."
    return f"{says}."


def _is_imported(scene: Scene, name: str) -> bool:
    imports = (node for node in scene.tree.body if isinstance(node, ast.Import))
    return any(bindings(node, name) for node in imports)


def _missing_from_module(what: str, module: Any, name: str) -> str:
    own = attributes(module)
    for part in ("random", "linalg", "path", "datetime"):
        if part in own and name in attributes(own[part]):
            return f"{what} has no `{name}`: did you mean `{what.strip('`')}.{part}.{name}`?"
    if near := nearest(name, own):
        return f"{what} has no `{name}`: did you mean `{near}`?"
    return f"{what} has nothing called `{name}`."


def _missing_from_object(scene: Scene, owner: Any, name: str) -> str:
    has, says = attributes(owner), f"The {class_name(owner)} has no `{name}`"
    body = [node for each in scene.definitions(class_name(owner)) for node in each.body]
    methods = [node for node in body if isinstance(node, FUNCTIONS)]
    for method in methods:
        stored = (n for n in within(method) if isinstance(n, ast.Attribute) and n.attr == name)
        if any(isinstance(node.ctx, ast.Store) for node in stored):
            if method.name != "__init__" and method.name.strip("_") in ("init", "int"):
                return f"{says}, since `{method.name}` never runs: the constructor is `__init__`."
            return f"{says} yet: the line in `{method.name}` that sets it has not run."
    if any(isinstance(each, FUNCTIONS) for each in scene.definitions(name)):
        return f"{says}: `def {name}` is not directly inside that class. Check its indentation."
    own = [key for key in has if not str(key).startswith("__")]
    if scene.function and name in [each.arg for each in scene.function.args.args]:
        return f"{says}: `{name}` is a parameter here, and is not stored on the object."
    for method in methods:
        if bindings(method, name) and not (method.name != "__init__" and nearest(name, own)):
            return f"{says}: in `{method.name}` it is a plain variable. Store it as `self.{name}`."
    if near := nearest(name, own):
        return f"{says}, but it has `{near}`: is one of them misspelt?"
    return f"{says}: nothing in the class defines it."


def failed_import(scene: Scene) -> str | None:
    if found := scene.said(r"cannot import name '(\w+)' from '([\w.]+)'"):
        near = nearest(found[1], attributes(sys.modules.get(found[2])))
        says = f"There is no `{found[1]}` in {found[2].rpartition('.')[2]}"
        return f"{says}: did you mean `{near}`?" if near else f"{says}."
    name = getattr(scene.error, "name", None)
    if isinstance(scene.node, ast.Import | ast.ImportFrom) and name:
        near = nearest(name, sorted({*sys.stdlib_module_names, *_PACKAGES}))
        guess = f": did you mean `{near}`?" if near and name not in _PACKAGES else "."
        return f"The module `{name}` can't be imported here{guess}"
    return None
