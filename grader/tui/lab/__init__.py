"""The lab: a plug-in for seeing networks at work. Nothing else in grader knows of networks."""

from collections.abc import Callable
from pkgutil import resolve_name

from grader.tui.screen import Place, StudyScreen
from grader.tui.study import Study


def _screen(name: str) -> Callable[[Study], StudyScreen]:
    """Each is imported when it is opened, since all of them load NumPy."""
    return lambda study: resolve_name(f"{__name__}.{name}")(study)


PLACES = [
    Place(
        "lab/forward",
        "Step through a network",
        "Lab",
        _screen("forward_screen:ForwardLab"),
        about="Watch an input become a prediction, one layer at a time. Change the inputs, sizes "
        "and activations, and see where your own forward first goes wrong.",
        lessons=lambda _: ("parameters", "shapes", "activations", "layer", "forward"),
        calls=("forward",),
    ),
    Place(
        "lab/digits",
        "Draw a digit",
        "Lab",
        _screen("digits_screen:DigitLab"),
        about="Draw with the mouse or the keys, and watch your own forward read it, layer by "
        "layer, on weights that are already trained.",
        lessons=lambda _: ("forward", "network"),
    ),
    Place(
        "lab/xor",
        "Solve XOR by hand",
        "Lab",
        _screen("xor_screen:XorLab"),
        about="Set the nine parameters of a tiny network yourself, and see its decision regions "
        "move. Then take its activation away.",
        lessons=lambda _: ("activations", "collapse"),
    ),
    Place(
        "lab/depth",
        "Vanishing and exploding",
        "Lab",
        _screen("depth_screen:DepthLab"),
        about="Send a signal through 20 layers under five kinds of starting weights, and see it "
        "fade, blow up or hold steady. Your own he_init and xavier_init are plotted too.",
        lessons=lambda _: ("xavier", "he", "initialize", "dead_neurons"),
    ),
]
