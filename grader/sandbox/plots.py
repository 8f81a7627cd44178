"""Reads matplotlib's figures as plain data, and as pictures."""

import io
import sys
from typing import Any

import numpy as np

MAX_PICTURES = 2
_PICTURE_PIXELS = 560


def describe_figures(result: object = None) -> list[dict[str, Any]]:
    """The axes of each open figure, and of the one that a call gave."""
    return [_describe(axes) for figure in _figures(result) for axes in figure.axes]


def take_pictures(wanted: bool, result: object = None) -> tuple[bytes, ...]:
    """Closes the open figures."""
    figures = _figures(result)
    try:
        return tuple(map(_picture, figures[-MAX_PICTURES:])) if wanted else ()
    finally:
        if figures and (pyplot := sys.modules.get("matplotlib.pyplot")):
            pyplot.close("all")


def _figures(result: object) -> list[Any]:
    pyplot = sys.modules.get("matplotlib.pyplot")
    figures = [pyplot.figure(number) for number in pyplot.get_fignums()] if pyplot else []
    given = getattr(result, "figure", None)
    if hasattr(given, "savefig") and given not in figures:
        figures.append(given)
    return [figure for figure in figures if figure.axes]


def _picture(figure: Any) -> bytes:
    stream = io.BytesIO()
    dpi = _PICTURE_PIXELS / max(figure.get_size_inches())
    figure.savefig(stream, format="png", dpi=dpi, metadata={"Software": None})
    return stream.getvalue()


def _describe(axes: Any) -> dict[str, Any]:
    legend = axes.get_legend()
    bars = [patch for patch in axes.patches if hasattr(patch, "get_height")]
    return {
        "title": axes.get_title(),
        "xlabel": axes.get_xlabel(),
        "ylabel": axes.get_ylabel(),
        "xscale": axes.get_xscale(),
        "yscale": axes.get_yscale(),
        "legend": [text.get_text() for text in legend.get_texts()] if legend else [],
        "lines": [np.asarray(line.get_xydata(), float) for line in axes.lines],
        "points": [
            np.asarray(each.get_offsets(), float)
            for each in axes.collections
            if type(each).__name__ == "PathCollection"
        ],
        "bars": [
            [float(size) for size in (*bar.get_center(), bar.get_width(), bar.get_height())]
            for bar in bars
            if hasattr(bar, "get_center")
        ],
        "images": [np.asarray(image.get_array()) for image in axes.images],
    }
