"""The lab, for seeing a signal flow through layers. Nothing else in grader knows of networks."""

from grader.tui.places import Place

LAB_PLACES: list[Place] = []
