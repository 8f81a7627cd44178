"""Explains a failed index, key, loop or unpacking."""

import ast
from itertools import islice
from typing import Any

from grader.sandbox.facts.evaluation import (
    UNKNOWN,
    is_a,
    is_array,
    is_whole,
    kind,
    kind_named,
)
from grader.sandbox.facts.scene import Scene, bound_name, name_called, nearest


def bad_index(scene: Scene) -> str | None:
    if scene.said("pop from (an )?empty"):
        return "`pop` is called when nothing is left: test for that first."
    if not isinstance(scene.node, ast.Subscript):
        return None
    whole, index = scene.node.value, scene.node.slice
    name, value, position = scene.code(whole, "the sequence"), *scene.values[:2]
    if says := _item_as_index(scene, whole, index):
        return says
    if scene.said("too many indices|invalid index to scalar"):
        return f"{name} has fewer axes than it is given indexes."
    if scene.said("only integers|must be of integer"):
        return f"An index into {name} must be a whole number, and {scene.code(index)} is not."
    if scene.said("boolean index did not match"):
        return f"The mask has another shape than {name}."
    if not scene.said("out of (range|bounds)"):
        return None
    if is_a(value, list) and type(scene.node.ctx) is ast.Store and position == len(value) == 0:
        return f"{name} is empty, and assigning to an index can't add an item: use `.append(…)`."
    if is_a(value, list, tuple, str) and not value:
        return f"{name} is empty here, so it has no item to take."
    if axis := scene.said(r"for axis (\d+) with size"):
        unit = (
            {"0": "row", "1": "column"}.get(axis[1]) if is_array(value) and value.ndim == 2 else ""
        )
        return (
            f"{scene.code(scene.node, 'The index')} goes past the last {unit or 'entry'} of {name}."
        )
    if is_whole(position) and position < 0:
        return f"{scene.code(scene.node, 'The index')} goes back past the start of {name}."
    return (
        f"{scene.code(scene.node, 'The index')} goes past the end of {name}: "
        "the last index is one less than the length."
    )


def _item_as_index(scene: Scene, whole: ast.expr, index: ast.expr) -> str | None:
    names = {node.id for node in ast.walk(index) if isinstance(node, ast.Name)}
    is_plain = isinstance(index, ast.Name) or (isinstance(index, ast.BinOp) and len(names) == 1)
    for outer in scene.around(scene.node) if is_plain else ():
        for loop in getattr(outer, "generators", [outer]):
            match loop:
                case (
                    ast.For(target=ast.Name(id=item)) | ast.comprehension(target=ast.Name(id=item))
                ):
                    if item in names and ast.unparse(loop.iter) == ast.unparse(whole):
                        return (
                            f"`{item}` is an item of {scene.code(whole, 'the list')}, not a "
                            "position in it: use it as it is, or loop over `range(len(…))`."
                        )
                case ast.For(target=ast.Tuple(elts=[_, ast.Name(id=item)])):
                    if (
                        item in names
                        and name_called(loop.iter) == "enumerate"
                        and not is_whole(scene.value(ast.Name(item, ast.Load())))
                    ):
                        return f"`enumerate` gives the index first, so `{item}` is the item."
    return None


def missing_key(scene: Scene) -> str | None:
    if not isinstance(scene.node, ast.Subscript) or not is_a(table := scene.values[0], dict):
        return None
    name, keys = scene.code(scene.node.value, "the dict"), [*islice(table, 1000)]
    key: Any = scene.error.args[0]
    if _is_updated(scene):
        return (
            f"A key of {name} is updated before it exists: start it first, as `.get(key, 0)` does."
        )
    if key is None:
        return f"{scene.code(scene.node.slice, 'The key')} is None, which is not a key of {name}."
    if keys and not any(kind(each) == kind(key) for each in keys):
        return f"{name} is looked up with {kind(key)}, but its first key is {kind(keys[0])}."
    if (
        is_a(key, str)
        and (near := nearest(key, keys))
        and (near.lower() == key.lower() or isinstance(scene.node.slice, ast.Constant))
    ):
        return f"{name} has no key {key[:40]!r}, but it has {near[:40]!r}."
    if isinstance(scene.node.slice, ast.Constant) and scene.frame and key in scene.frame.f_locals:
        return f"{name} has no key {key!r}: to use the variable `{key}`, leave out the quotes."
    return f"{scene.code(scene.node.slice, 'The key')} is not among the keys of {name} here."


def _is_updated(scene: Scene) -> bool:
    assert scene.node
    for outer in scene.around(scene.node):
        if isinstance(outer, ast.Assign):
            return ast.unparse(outer.targets[0]) == ast.unparse(scene.node)
    return isinstance(scene.parent, ast.AugAssign) and scene.parent.target is scene.node


def wrong_container(scene: Scene) -> str | None:
    if found := scene.said(r"unhashable type: '([\w.]+)'"):
        return f"{kind_named(found[1])} can't be a dict's key, or be in a set."
    if not isinstance(scene.node, ast.Subscript):
        return None
    whole, index = scene.code(scene.node.value), scene.code(scene.node.slice, "the index")
    if found := scene.said(r"'([\w.]+)' object is not subscriptable"):
        what = kind_named(found[1])
        if what == "a function":
            return f"{whole} is a function, so it has no items: a call needs round brackets."
        if found[1] in ("zip", "map", "filter", "generator", "set") or found[1][:5] == "dict_":
            return f"{whole} is {what}, which has no positions: make a `list(…)` of it first."
        return f"{whole} is {what}, so it has no items to index."
    if found := scene.said(r"'([\w.]+)' object does not support item assignment"):
        what = kind_named(found[1])
        return f"{whole} is {what}, so an item can't be assigned to it: build a new value."
    if says := _item_as_index(scene, scene.node.value, scene.node.slice):
        return says
    if scene.said("slice indices must be"):
        return f"A slice's ends must be whole numbers{scene.division_hint}."
    if found := scene.said(r"(\w+) indices must be integers.*, not '?([\w.]+)"):
        what, given = map(kind_named, (found[1].replace("string", "str"), found[2]))
        says = f"{whole} is {what}, which takes whole numbers as indexes, but {index} is {given}"
        hints = {
            "a float": scene.division_hint,
            "a string": ": only a dict has keys",
            "a tuple": ": write `[i][j]`, not `[i, j]`",
        }
        first = scene.values[0][:1] if is_a(scene.values[0], list, tuple) else ()
        is_apt = given != "a tuple" or any(is_a(item, list, tuple) for item in first)
        return f"{says}{hints.get(given, '') if is_apt else ''}."
    return None


def bad_loop(scene: Scene) -> str | None:
    if found := scene.said(
        r"(dictionary|Set|deque|OrderedDict).* (changed|mutated).*during iteration"
    ):
        what = scene.code(scene.iterated, "a collection")
        return f"{what} changes while the loop runs over it: loop over a copy, `list(…)`."
    if scene.said("values to unpack|cannot unpack non-iterable"):
        return _bad_unpacking(scene)
    if found := scene.said(r"'([\w.]+)' (?:object )?is not iterable"):
        what = kind_named(found[1])
        suspects = [n for n in scene.operands if kind(scene.value(n)) == what]
        source = scene.iterated or (suspects[0] if len(suspects) == 1 else None)
        says = f"{scene.code(source)} is {what}, which has no items to go through"
        if what == "a function":
            return f"{says}: call it, with `()`."
        if isinstance(scene.node, ast.AugAssign) and is_a(scene.values[0], list):
            return f"{says}: to add one item to a list, use `.append(…)`."
        is_count = what == "a whole number" and isinstance(scene.iterated, ast.expr)
        is_count = is_count and not _is_an_item(scene, scene.iterated)
        return f"{says}: to count up to it, use `range(…)`." if is_count else f"{says}."
    return None


def _is_an_item(scene: Scene, node: ast.expr | None) -> bool:
    """Of an outer loop. Then there is a loop too many, more likely than a `range` too few."""
    loops = (each for each in scene.around(node) if isinstance(each, ast.For))
    names = {bound_name(part) for loop in loops for part in ast.walk(loop.target)}
    return isinstance(node, ast.Name) and node.id in names


def _bad_unpacking(scene: Scene) -> str | None:
    target, loop = scene.node, scene.parent
    if not isinstance(target, ast.Tuple | ast.List):
        return None
    names = f"{scene.code(target, 'The left side')} needs {len(target.elts)} values"
    if not isinstance(loop, ast.For | ast.comprehension):
        given = scene.code(scene.iterated, "the right side")
        if scene.said("non-iterable"):
            return f"{names}, but {given} is a single one."
        return f"{names}, but {given} has {'more' if scene.said('too many') else 'fewer'}."
    says = f"{names} from each item of {scene.code(loop.iter, 'the loop')}"
    source = scene.value(loop.iter)
    if name_called(loop.iter) == "enumerate" and len(target.elts) > 2:
        return f"{says}, but `enumerate` gives two: write `i, (a, b)`."
    if isinstance(loop.iter, ast.Tuple) and len(loop.iter.elts) == len(target.elts):
        return f"{says}: to go through them side by side, use `zip(…)`."
    if is_a(source, dict):
        return f"{says}, but a dict gives its keys alone: use `.items()`."
    if (
        source is not UNKNOWN
        and len(target.elts) == 2
        and is_a(source, list, tuple, str)
        and all(not is_a(item, list, tuple) for item in source[:100])
    ):
        return f"{says}, but its items are not pairs: `enumerate` and `zip` make pairs."
    return f"{says}, but an item has another number of them."
