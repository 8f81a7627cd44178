"""Explains arithmetic, a comparison or a conversion that was given the wrong values."""

import ast

from grader.sandbox.facts.evaluation import is_a, is_array, is_function, kind, kind_named
from grader.sandbox.facts.scene import Scene

_NUMBERS = ("a whole number", "a float")


def mixed_types(scene: Scene) -> str | None:
    if (
        isinstance(getattr(scene.node, "op", None), ast.BitXor)
        and scene.said(r"\^|xor")
        and not any(is_a(v, set, frozenset) for v in scene.values)
    ):
        return "`^` is not a power in Python: write `**`."
    if isinstance(scene.node, ast.BinOp | ast.AugAssign | ast.Compare | ast.UnaryOp):
        for node in scene.operands:
            if is_function(scene.value(node)):
                return f"{scene.code(node)} is a function that is not called: it needs `()`."
    if isinstance(getattr(scene.node, "op", None), ast.BitAnd | ast.BitOr) and isinstance(
        scene.parent, ast.Compare
    ):
        return "`&` and `|` bind more tightly than a comparison: put each comparison in brackets."
    found = (
        scene.said(r"unsupported operand type\(s\) for (\S+?)(?: or pow\(\))?: '(.+)' and '(.+)'")
        or scene.said(r"'(\S+)' not supported between instances of '(.+)' and '(.+)'")
        or scene.said(r'can only concatenate ()(\w+) \(not "(.+)"\)')
    )
    if found:
        return _mismatch(scene, found[1] or "+", kind_named(found[2]), kind_named(found[3]))
    if found := scene.said(r"can't multiply sequence by non-int of type '(.+)'"):
        return (
            f"A list, tuple or string is multiplied by {kind_named(found[1])}: `*` only repeats "
            "those, a whole number of times. It does no arithmetic on their items."
        )
    if found := scene.said(r"bad operand type for (?:unary )?(\S+): '(.+)'"):
        return f"`{found[1]}` needs a number, but is given {kind_named(found[2])}."
    if scene.said("not all arguments converted during string formatting"):
        return f"{scene.code(next(iter(scene.operands), None))} is a string, so `%` formats it."
    if found := scene.said(r"sequence item \d+: expected str instance, (.+) found"):
        return f"`join` takes only strings, but meets {kind_named(found[1])}: use `str(…)` on each."
    if found := scene.said(r"'in <string>' requires string as left operand, not (.+)"):
        return f"Only a string can be `in` a string, and this is {kind_named(found[1])}."
    if found := scene.said(r"object of type '(.+)' has no len"):
        what = scene.code(scene.operands[0] if scene.called == "len" else None)
        return f"{what} is {kind_named(found[1])}, which has no length."
    if found := scene.said(r"'(.+)' object cannot be interpreted as an integer"):
        return _not_whole(scene, kind_named(found[1]))
    found = scene.said(r"(?:must be|should be|expected) (.+), not '?([\w.]+)'?$")
    if found and scene.called and scene.is_direct:
        return f"`{scene.called}` is given {kind_named(found[2])}, which it can't take."
    return None


def _mismatch(scene: Scene, sign: str, left: str, right: str) -> str:
    is_here = isinstance(scene.node, ast.BinOp | ast.AugAssign | ast.Compare)
    if not (is_here and scene.is_direct and len(scene.operands) == 2):
        inside = f"Inside `{scene.called}`" if scene.called else "Here"
        return f"{inside}, `{sign}` meets {left} and {right}, which don't go together."
    one, other = scene.code(scene.operands[0], ""), scene.code(scene.operands[1], "")
    says = f"`{sign}` can't take {f'{left} {one}'.strip()} and {f'{right} {other}'.strip()}"
    if "a string" in (left, right) and (left in _NUMBERS or right in _NUMBERS):
        either = "`str(…)` or `int(…)`" if sign[0] == "+" else "`int(…)` or `float(…)`"
        return f"{says}: convert one, with {either}."
    if sign == "+" and left == "a list" and right not in ("a tuple", "a set"):
        return f"{says}: `+` joins a list only to another list."
    return f"{says}."


def _not_whole(scene: Scene, what: str) -> str:
    suspects = [node for node in scene.operands if kind(scene.value(node)) == what]
    name = scene.code(suspects[0]) if len(suspects) == 1 else "a value here"
    needs = f"`{scene.called}` needs" if scene.called else "This needs"
    says = f"{needs} a whole number, but {name} is {what}"
    if what == "a float":
        return f"{says}{scene.division_hint}."
    if what == "a string":
        return f"{says}: convert it with `int(…)`."
    if scene.called == "range" and what == "a list":
        return f"{says}: for its positions, use `range(len(…))`."
    if scene.called in ("rand", "randn") and what == "a tuple":
        return f"{says}: here the shape takes no brackets of its own."
    return f"{says}."


def wrong_value(scene: Scene) -> str | None:
    if scene.said("invalid literal for int|could not convert string to float"):
        return "The text that is converted is not a number of that kind."
    if scene.said(r"^(max|min)\(\) (arg is an empty sequence|iterable argument is empty)"):
        return (
            f"`{scene.message[:3]}` is given nothing to choose from: handle the empty case first."
        )
    if scene.said("is not in list|not in (list|tuple)|substring not found") and scene.called:
        return f"`{scene.called}` fails when the item is not there: test with `in` first."
    if scene.said("math domain error|expected a (positive|nonnegative) input") and scene.called:
        return f"`{scene.called}` is given a number for which it is not defined."
    return None


def zero_divisor(scene: Scene) -> str | None:
    if isinstance(getattr(scene.node, "op", None), ast.Div | ast.FloorDiv | ast.Mod):
        return f"{scene.code(scene.operands[1], 'The divisor')} is 0 here, and is divided by."
    return None


def overflow(scene: Scene) -> str | None:
    if scene.said("range error|out of range|too large") and not any(map(is_array, scene.values)):
        return f"{scene.code(scene.node, 'A result')} is too large for a float."
    return None


def missing_file(scene: Scene) -> str | None:
    path = getattr(scene.error, "filename", None)
    if type(path) is str and (path[:1] in "/~" or path[1:2] == ":") and path in scene.text:
        return "That path is one on your own computer: use the file's name as it is given."
    return "No file has that name in the folder where your code runs."
