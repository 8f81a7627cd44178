"""The lab, for seeing a signal flow through layers. Nothing else in grader knows of networks."""

from grader.tui.frame import StudyScreen
from grader.tui.places import Place
from grader.tui.study import Study


def _forward(study: Study) -> StudyScreen:
    from grader.tui.lab.forward_screen import ForwardLab

    return ForwardLab(study)


def _depth(study: Study) -> StudyScreen:
    from grader.tui.lab.depth_screen import DepthLab

    return DepthLab(study)


LAB_PLACES = [
    Place(
        "lab/forward",
        "Lab: step through a network",
        "Explore",
        _forward,
        about="Watch an input become a prediction, one layer at a time. Change the inputs, sizes "
        "and activations, and see where your own forward first goes wrong.",
    ),
    Place(
        "lab/depth",
        "Lab: vanishing and exploding",
        "Explore",
        _depth,
        about="Send a signal through 20 layers under five kinds of starting weights, and see it "
        "fade, blow up or hold steady. Your own he_init and xavier_init are plotted too.",
    ),
]
