"""One layer's arithmetic, written out with its matrices."""

from collections.abc import Iterator, Sequence

from textual.content import Content

from grader.tui import look
from grader.tui.lab.network import Array, Layer

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_MOST_TERMS = 6
Block = list[Content]
"""Lines of equal width."""


def symbol(letter: str, layer: int) -> str:
    return f"{letter}⁽{str(layer).translate(_SUPERSCRIPTS)}⁾"


def number(value: float) -> str:
    """To three places, as in the lessons."""
    if abs(value) >= 100:
        return f"{value:.0f}" if abs(value) < 1e5 else f"{value:.0e}"
    return f"{round(value, 3) + 0.0:g}"


def thinned(count: int, room: int) -> list[int | None]:
    """The indexes that fit, with None for the gap."""
    return list(range(count)) if count <= room else [*range(max(1, room - 2)), None, count - 1]


def matrix(name: str, array: Array, rows: int, columns: int = 1, style: str = "") -> Block:
    cells = [
        [
            ":" if row is None else "…" if column is None else number(array[row, column])
            for column in thinned(array.shape[1], columns)
        ]
        for row in thinned(len(array), rows)
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    body = ["[" + " ".join(map(str.rjust, row, widths)) + "]" for row in cells]
    styled = [(name, f"bold {style}"), (str(array.shape), look.MUTED), *((b, style) for b in body)]
    width = max(len(line) for line, _ in styled)
    return [look.text(line.center(width), line_style) for line, line_style in styled]


def equation(layer: Layer, index: int, yours: Block, width: int, rows: int) -> Content:
    """W · a + b = z → a, with as many of W's columns as fit in the width."""
    gap = " " * (1 + 2 * (width >= look.WIDE))
    rest = [
        _sign("·"),
        matrix(symbol("a", index - 1), layer.incoming, rows),
        _sign("+"),
        matrix(symbol("b", index), layer.b, rows),
        _sign("="),
        matrix(symbol("z", index), layer.z, rows, style=look.WARN),
        _sign("→", layer.activation),
        matrix(symbol("a", index), layer.a, rows, style=look.FOCUS),
        yours,
    ]
    for columns in range(12, 1, -1):
        blocks = [matrix(symbol("W", index), layer.W, rows, columns), *rest]
        if sum(block[0].cell_length + len(gap) for block in blocks if block) <= width:
            break
    return side_by_side(blocks, gap)


def side_by_side(blocks: Sequence[Block], gap: str) -> Content:
    height = max(map(len, blocks))
    filled = [b + [Content(" " * b[0].cell_length)] * (height - len(b)) for b in blocks if b]
    return look.lines(*(Content(gap).join(row) for row in zip(*filled, strict=True)))


def neuron_sums(layer: Layer) -> Iterator[Content]:
    """Each neuron's sum as one would work it by hand, if it is short."""
    if len(layer.incoming) > _MOST_TERMS:
        return
    for row, weights in enumerate(layer.W):
        pairs = zip(weights, layer.incoming[:, 0], strict=True)
        terms = " + ".join(f"{_bracketed(w)} · {_bracketed(a)}" for w, a in pairs)
        yield Content.assemble(
            (f"neuron {row}:  ", look.MUTED),
            f"{terms} + {_bracketed(layer.b[row, 0])} = ",
            (number(layer.z[row, 0]), look.WARN),
            " → ",
            (number(layer.a[row, 0]), look.FOCUS),
        )


def _bracketed(value: float) -> str:
    return f"({number(value)})" if value < 0 else number(value)


def _sign(sign: str, label: str = "") -> Block:
    width = max(len(sign), len(label))
    return [look.text(line.center(width), look.MUTED) for line in ("", label, sign)]
