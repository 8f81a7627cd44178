"""Shows a figure after drawing it once. Left alone, matplotlib lays it out four times."""

import base64
import io
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from IPython.core import pylabtools

_INLINE = "matplotlib_inline.backend_inline"
_MARGIN_INCHES = 1
_KEPT_INCHES = 0.1
_print_figure = pylabtools.print_figure


def install(shell: Any) -> None:
    def show_figures() -> None:
        """First, since pyplot's own callback would draw them for a screen that isn't there."""
        inline = sys.modules.get(_INLINE)
        if inline and inline.flush_figures in shell.events.callbacks["post_execute"]:
            inline.flush_figures()

    shell.events.register("post_execute", show_figures)
    pylabtools.print_figure = print_figure


def unload_backend(shell: Any) -> None:
    """In a kernel the first figure loads it, which undoes `ioff()` but not `use("Agg")`."""
    if (pyplot := sys.modules.get("matplotlib.pyplot")) and _INLINE in sys.modules:
        inline = sys.modules.pop(_INLINE)
        inline.configure_inline_support(shell, "agg")
        pyplot.ioff()
        vars(pyplot)["_backend_mod"] = None


def print_figure(
    fig: Any, fmt: str = "png", bbox_inches: Any = "tight", base64: bool = False, **kwargs: Any
) -> Any:
    """As IPython's, which takes over in any case that is not the usual one."""
    if (fmt, bbox_inches, base64) == ("png", "tight", True) and fig.axes and not kwargs:
        with suppress(Exception):
            if picture := _trimmed(fig):
                return picture
    return _print_figure(fig, fmt, bbox_inches, base64, **kwargs)  # type: ignore[no-untyped-call]


def _trimmed(figure: Any) -> str | None:
    """Drawn with a margin, and cut down to what is not background. None if it needs more room."""
    import numpy as np
    from PIL import Image

    figure.canvas.print_figure(
        io.BytesIO(),
        format="rgba",
        dpi=figure.dpi,
        facecolor=figure.get_facecolor(),
        edgecolor=figure.get_edgecolor(),
        bbox_inches=figure.bbox_inches.padded(_MARGIN_INCHES),
    )
    renderer = figure.canvas.renderer
    pixels = np.asarray(renderer.buffer_rgba())
    colours = pixels.view(np.uint32)[..., 0]
    drawn = colours != colours[0, 0]
    rows, columns = (np.flatnonzero(drawn.any(axis=axis)) for axis in (1, 0))
    kept = round(_KEPT_INCHES * figure.dpi)
    top, left, bottom, right = (
        rows[0] - kept,
        columns[0] - kept,
        rows[-1] + kept,
        columns[-1] + kept,
    )
    if min(top, left) < 0 or bottom >= drawn.shape[0] or right >= drawn.shape[1]:
        return None
    room = figure.bbox.padded(_MARGIN_INCHES * figure.dpi)
    boxes = (part.get_window_extent(renderer) for part in _free_parts(figure))
    if not all(room.contains(*box.min) and room.contains(*box.max) for box in boxes):
        return None
    file = io.BytesIO()
    Image.fromarray(pixels[top : bottom + 1, left : right + 1]).save(file, "png", compress_level=1)
    return base64.b64encode(file.getvalue()).decode()


def _free_parts(figure: Any) -> Iterator[Any]:
    """What may have been put anywhere, even wholly beyond the margin."""
    yield from (*figure.legends, *figure.texts, *figure.artists)
    for axes in figure.axes:
        legend = axes.get_legend()
        yield from (axes, *axes.texts, *axes.artists, *axes.tables, *([legend] if legend else []))
