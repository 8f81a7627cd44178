"""A small trained network that reads digits, and the way from a drawing to its 64 inputs."""

import json
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from grader.tui.lab.network import Array, Network

TRAINED = Path(__file__).with_name("digits.json")
CANVAS = 16
"""The side of the square that is drawn on, in cells."""
Cell = tuple[int, int]
"""A row and a column."""
_SIDE, _BLOCK = 32, 4
"""The data set's digits were bitmaps of this side, whose ink was then counted in blocks."""
_WIDEST, _PEN = 17, 2.9
"""In that bitmap: how far a digit's strokes may lie apart sideways, and the pen's radius."""


def reader(pixels: Array) -> Network:
    """The trained network, with this picture as its input."""
    weights, biases = (list(map(np.array, _trained()[part])) for part in ("weights", "biases"))
    return Network(pixels.reshape(-1, 1), weights, biases, "relu", "softmax")


def example(digit: int) -> Array:
    """A picture from the data set that the network was not trained on."""
    return np.reshape(np.array(_trained()["examples"][digit]) / 16, (8, 8))


def to_pixels(ink: Collection[Cell]) -> Array:
    """8 × 8 values from 0 to 1. The drawing is centred and scaled, as the training data was."""
    if not ink:
        return np.zeros((8, 8))
    # Points between neighbouring cells keep a stroke whole when a small drawing is enlarged.
    steps = ((0, 0), (0, 1), (1, -1), (1, 0), (1, 1))
    points = np.array(
        [(r + dr / 2, c + dc / 2) for r, c in ink for dr, dc in steps if (r + dr, c + dc) in ink]
    )
    low, high = points.min(axis=0), points.max(axis=0)
    height, width = np.maximum(high - low, 1)
    tall = (_SIDE - 2 * _PEN + 1) / height
    placed = (points - (low + high) / 2) * (tall, min(tall, _WIDEST / width)) + (_SIDE - 1) / 2
    rows, columns = ((np.arange(_SIDE)[:, None] - along) ** 2 for along in placed.T)
    bitmap = (rows[:, None] + columns[None, :]).min(axis=2) <= _PEN**2
    pixels: Array = bitmap.reshape(8, _BLOCK, 8, _BLOCK).mean(axis=(1, 3))
    return pixels


@cache
def _trained() -> Any:
    return json.loads(TRAINED.read_text(encoding="utf-8"))
