"""Explains NumPy's own errors."""

import ast

import numpy as np

from grader.sandbox.facts.evaluation import is_a, is_array, is_function, is_number, is_whole
from grader.sandbox.facts.scene import Scene

_PRODUCT = r"mismatch in its core dimension|not aligned"
_JOINING = "must match exactly|same number of dimensions|must have the same shape"
_TAKE_A_SHAPE = ("zeros", "ones", "empty", "standard_normal", "random")


def is_product(scene: Scene) -> bool:
    return bool(scene.said(_PRODUCT))


def misfit(scene: Scene) -> str | None:
    here = scene.code(scene.node, "this line")
    if is_product(scene):
        return (
            f"The shapes in {here} don't fit: "
            "a matrix product needs as many columns on the left as rows on the right."
        )
    if scene.said("matmul: Input operand . does not have enough dimensions"):
        for node in scene.operands:
            if is_function(scene.value(node)):
                return f"{scene.code(node)} is a function that is not called: it needs `()`."
        return f"One side of {here} is a single value, but a matrix product needs two arrays."
    if scene.said("could not broadcast input array|shape mismatch: value array"):
        return f"The value that is stored has another shape than {here}, where it goes."
    if scene.said("non-broadcastable output operand"):
        return f"{here} works in place, so it can't change the shape of its left side."
    if scene.said("could not be broadcast|cannot be broadcast"):
        if _could_be_a_product(scene):
            return f"{here} multiplies entry by entry: the matrix product is `@`."
        return (
            f"The shapes in {here} don't fit: from the right, each two sizes must be equal, or 1."
        )
    if scene.said("inhomogeneous shape"):
        if scene.called in ("array", "asarray"):
            parts = scene.values[0] if scene.values and is_a(scene.values[0], list, tuple) else ()
            if any(part is None for part in parts[:1000]):
                return f"One of the parts that {here} joins is None, and not an array."
            return f"{here} can't make one array of parts that differ in shape."
        lists = [node for node in scene.operands if is_a(scene.value(node), list, tuple)]
        what = scene.code(lists[0]) if len(lists) == 1 else "a value here"
        return f"{what} is a whole list of parts that differ in shape, but is used as one array."
    if scene.said("setting an array element with a sequence"):
        return f"{here} has room for one number, but is given several."
    if scene.said(_JOINING):
        return f"The arrays that {here} joins have shapes that don't fit together."
    if scene.said("cannot reshape array"):
        return f"{here} asks for another number of entries than the array has."
    if scene.said(r"axis -?\d+ is out of bounds for array"):
        return f"{here} names an axis that the array does not have."
    if scene.said("zero-size array to reduction|of an empty sequence|need at least one array"):
        return f"{here} is given nothing to work on: what it gets is empty."
    return None


def _could_be_a_product(scene: Scene) -> bool:
    is_times = isinstance(getattr(scene.node, "op", None), ast.Mult) or scene.called == "multiply"
    matrices = [value for value in scene.values if is_array(value) and value.ndim == 2]
    return is_times and len(matrices) == 2 and matrices[0].shape[1] == matrices[1].shape[0]


def _comparisons(scene: Scene) -> list[ast.Compare]:
    test = getattr(scene.node, "test", scene.node)
    nodes = ast.walk(test) if isinstance(test, ast.expr) else ()
    return [node for node in nodes if isinstance(node, ast.Compare)]


def _compared_by_mistake(scene: Scene) -> str | None:
    """Where `.all()` would not help."""
    if scene.called in ("index", "remove", "count"):
        return f"`{scene.called}` can't search for an array: keep track of its position instead."
    for node in _comparisons(scene):
        match node:
            case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq()], comparators=[right]):
                one, other = scene.value(left), scene.value(right)
                if is_array(one) and one.dtype.kind in "biuf" and is_a(other, str):
                    return f"{scene.code(left)} is an array of numbers, but is compared with text."
                if is_array(one) and other is None:
                    return f"{scene.code(node)} compares each entry with None: test with `is`."
                if is_array(one) and is_array(other):
                    return f"{scene.code(node)} compares two arrays, and so gives many answers."
    return None


def misuse(scene: Scene) -> str | None:
    called, values = scene.called, scene.values
    function = scene.value(scene.node.func) if isinstance(scene.node, ast.Call) else None
    if scene.said(r"truth value of (an array|a Series|a DataFrame)"):
        if says := _compared_by_mistake(scene):
            return says
        if function is max or function is min:
            return f"Python's `{called}` can't compare whole arrays: use np.{called}imum."
        if function is all or function is any:
            return f"Python's `{called}` takes one row at a time: use np.{called}."
        says = "A whole array is tested as if it were one True or False"
        if any(is_number(scene.value(n.comparators[0])) for n in _comparisons(scene)):
            return f"{says}: use `.all()` or `.any()`, or np.where to choose entry by entry."
        return f"{says}."
    if (function is np.max or function is np.min) and len(values) == 2:
        is_named = isinstance(scene.node, ast.Call) and scene.node.keywords
        if not is_named and (is_array(values[1]) or is_number(values[0])):
            return (
                f"np.{called}'s second argument is an axis: "
                f"to compare entry by entry, use np.{called}imum."
            )
    if (
        scene.said("data type|dtype")
        and called in _TAKE_A_SHAPE
        and isinstance(scene.node, ast.Call)
        and len(scene.node.args) > 1
        and is_whole(values[-1])
    ):
        return f"A shape is one argument, in brackets of its own: `{called}((rows, columns))`."
    if called == "array" and len(values) > 1 and is_a(values[1], list, int, float):
        return "np.array takes one list: put its rows or entries in one more pair of brackets."
    if scene.said("converted to Python scalars"):
        what = f"`{ast.unparse(scene.node.func)}`" if isinstance(scene.node, ast.Call) else "This"
        return f"{what} takes one number, but is given an array: use NumPy, which works on each."
    if scene.said("converted to a scalar index"):
        return "An array is given where one whole number is needed."
    if scene.said("Cannot cast ufunc .* from dtype..float"):
        return "`+=` and its kin can't put floats into an array of integers: write `a = a + b`."
    if scene.said("Integers to negative integer powers"):
        return "NumPy can't raise integers to a negative power: make the base a float."
    texts = [node for node in scene.operands if is_a(scene.value(node), str)]
    if texts and scene.said("did not contain a loop with signature|not supported for the input"):
        return f"{scene.code(texts[0])} is a string, where NumPy needs numbers."
    if scene.said("scale < 0"):
        return "The standard deviation, which is the second argument, is negative."
    return None
