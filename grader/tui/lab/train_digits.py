"""Trains the network that reads digits in the lab, and writes digits.json.

Run `python -m grader.tui.lab.train_digits`. It needs scikit-learn, which the app does not.

The data is scikit-learn's copy of "Optical Recognition of Handwritten Digits", by E. Alpaydin
and C. Kaynak, from the UCI Machine Learning Repository: 1,797 pictures of 8 × 8 pixels.
"""

import json

import numpy as np
from scipy import ndimage
from sklearn.datasets import load_digits  # type: ignore[import-untyped]
from sklearn.neural_network import MLPClassifier  # type: ignore[import-untyped]

from grader.tui.lab.digits import CANVAS, TRAINED, Cell, to_pixels
from grader.tui.lab.network import Array

HELD_OUT = 297
COPIES = 12
SEGMENTS = ("abcdef", "bc", "abged", "abgcd", "fgbc", "afgcd", "afgecd", "abc", "abcdefg", "abfgcd")
"""Each digit on a seven-segment display. Arrow keys give such digits, and handwriting has none."""


def redrawn(picture: Array, rng: np.random.Generator) -> Array:
    """The picture tilted and stretched, as thin strokes on the lab's canvas would give it."""
    warp = np.eye(2) + rng.normal(0, 0.12, (2, 2))
    large = np.pad(ndimage.zoom(picture, (CANVAS / 8, rng.uniform(2, 3)), order=1), 4)
    centre = (np.array(large.shape) - 1) / 2
    warped = ndimage.affine_transform(large, warp, centre - warp @ centre, order=1)
    ink = np.argwhere(warped > warped.max() * rng.uniform(0.55, 0.8))
    return to_pixels({(int(row), int(column)) for row, column in ink})


def square(digit: int, rng: np.random.Generator) -> Array:
    """A seven-segment digit of random proportions."""
    waist, foot, side = (
        int(n) for n in (rng.integers(5, 8), rng.integers(11, 15), rng.integers(5, 11))
    )
    rows = {"a": 0, "g": waist, "d": foot}
    columns = {
        "f": (0, 0, waist),
        "b": (side, 0, waist),
        "e": (0, waist, foot),
        "c": (side, waist, foot),
    }
    ink: set[Cell] = set()
    for segment in SEGMENTS[digit]:
        if segment in rows:
            ink |= {(rows[segment], column) for column in range(rng.integers(2), side + 1)}
        else:
            column, top, bottom = columns[segment]
            ink |= {(row, column) for row in range(top, bottom + 1)}
    return to_pixels(ink)


def main() -> None:
    rng, data = np.random.default_rng(0), load_digits()
    pictures, labels = data.images[:-HELD_OUT] / 16, data.target[:-HELD_OUT]
    inputs = [*pictures, *(redrawn(picture, rng) for _ in range(COPIES) for picture in pictures)]
    inputs += (square(digit, rng) for digit in labels)
    model = MLPClassifier((32, 16), alpha=0.05, tol=1e-3, random_state=0)
    model.fit(np.reshape(inputs, (-1, 64)), np.tile(labels, COPIES + 2))
    held_out, answers = data.data[-HELD_OUT:], data.target[-HELD_OUT:]
    examples = [held_out[answers == digit][0].astype(int).tolist() for digit in range(10)]
    trained = {
        "data": "Optical Recognition of Handwritten Digits, E. Alpaydin and C. Kaynak (UCI)",
        "weights": [W.T.round(3).tolist() for W in model.coefs_],
        "biases": [b[:, None].round(3).tolist() for b in model.intercepts_],
        "examples": examples,
    }
    TRAINED.write_text(json.dumps(trained, separators=(",", ":")) + "\n", encoding="utf-8")
    print(f"{model.score(held_out / 16, answers):.1%} of {HELD_OUT} held-out digits are read right")


if __name__ == "__main__":
    main()
