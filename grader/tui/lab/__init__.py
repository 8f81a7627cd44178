"""The lab: a plug-in for seeing networks at work. Nothing else in grader knows of networks."""

from grader.tui.screen import Place, StudyScreen
from grader.tui.study import Study

# Each screen is imported when it is opened, since all of them load NumPy.


def _forward(study: Study) -> StudyScreen:
    from grader.tui.lab.forward_screen import ForwardLab

    return ForwardLab(study)


def _depth(study: Study) -> StudyScreen:
    from grader.tui.lab.depth_screen import DepthLab

    return DepthLab(study)


def _digits(study: Study) -> StudyScreen:
    from grader.tui.lab.digits_screen import DigitLab

    return DigitLab(study)


def _xor(study: Study) -> StudyScreen:
    from grader.tui.lab.xor_screen import XorLab

    return XorLab(study)


PLACES = [
    Place(
        "lab/forward",
        "Step through a network",
        "Lab",
        _forward,
        about="Watch an input become a prediction, one layer at a time. Change the inputs, sizes "
        "and activations, and see where your own forward first goes wrong.",
        lessons=lambda _: ("parameters", "shapes", "activations", "layer", "forward"),
        calls=("forward",),
    ),
    Place(
        "lab/digits",
        "Draw a digit",
        "Lab",
        _digits,
        about="Draw with the mouse or the keys, and watch your own forward read it, layer by "
        "layer, on weights that are already trained.",
        lessons=lambda _: ("forward", "network"),
    ),
    Place(
        "lab/xor",
        "Solve XOR by hand",
        "Lab",
        _xor,
        about="Set the nine parameters of a tiny network yourself, and see its decision regions "
        "move. Then take its activation away.",
        lessons=lambda _: ("activations", "collapse"),
    ),
    Place(
        "lab/depth",
        "Vanishing and exploding",
        "Lab",
        _depth,
        about="Send a signal through 20 layers under five kinds of starting weights, and see it "
        "fade, blow up or hold steady. Your own he_init and xavier_init are plotted too.",
        lessons=lambda _: ("xavier", "he", "initialize", "dead_neurons"),
    ),
]
