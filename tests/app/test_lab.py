from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from app.driving import SMALL, studying
from grader.marking.knowledge import load_reference
from grader.tui.lab.depth import SCHEMES, expected_signals
from grader.tui.lab.network import ACTIVATIONS, read_inputs, read_sizes, worked_example
from grader.workspace import find_workspace
from support import COURSE, mistaken, solution, write_files

pytestmark = pytest.mark.anyio


def test_the_labs_arithmetic_is_the_courses():
    forward = load_reference(COURSE, "forward").forward
    drawn = worked_example().redrawn([3, 4, 4, 2], np.random.default_rng(0))
    for hidden, output in product(ACTIVATIONS, repeat=2):
        network = replace(drawn, hidden=hidden, output=output)
        expected = forward(network.x, network.weights, network.biases, hidden, output)
        for ours, theirs in zip(network.activations, expected, strict=True):
            np.testing.assert_allclose(ours, theirs)


@pytest.mark.parametrize(
    ("activation", "fates"),
    [
        ("relu", ["no signal", "vanishes", "explodes", "vanishes", "holds"]),
        ("tanh", ["no signal", "vanishes", "saturates", "holds", "holds"]),
        ("sigmoid", ["no signal", "vanishes", "saturates", "holds", "holds"]),
        ("linear", ["no signal", "vanishes", "explodes", "holds", "explodes"]),
    ],
)
def test_each_scheme_meets_the_fate_that_theory_gives_it(activation, fates):
    assert [scheme.name for scheme in SCHEMES] == [
        "zero",
        "small random",
        "N(0, 1)",
        "Xavier",
        "He",
    ]
    assert [signal.fate for signal in expected_signals(activation)] == fates


@pytest.mark.parametrize("typed", ["0.5 -2", "0,5 -2", "0.5,-2", "(.5, −2)", "0,5; -2,", "1/2 -2"])
def test_inputs_are_read_as_meant(typed):
    assert read_inputs(typed, 2).tolist() == [[0.5], [-2]]


@pytest.mark.parametrize("typed", ["", "4", "2 0", "2 -3", "2 1.5", "2 9999", "1 " * 30])
def test_sizes_that_make_no_network_are_refused(typed):
    with pytest.raises(ValueError, match=r"sizes|neurons"):
        read_sizes(typed)


async def test_stepping_changing_and_finding_the_first_wrong_layer(bundled):
    path = bundled.module_path("forward")
    async with studying(bundled, "lab/forward", SMALL) as student:
        await student.sees("not written yet", "13 parameters · output 0.746", "[0.39]")
        await student.press("right")
        await student.sees("[1.076]", "[0.746]")
        path.write_text(mistaken("forward", "no-hidden-activation"))
        await student.sees("✓ Your forward gives the same")  # no z is negative yet
        await student.press("i", *"-5 2", "enter")
        await student.sees("first goes wrong at layer 1", "relu ✗", "✗ yours")
        await student.press("s", *"0 9999", "enter")
        await student.sees("1 to 784 neurons")
        await student.press("escape", "s", *"4 5 3", "enter", "o")
        await student.sees("43 parameters", "o output tanh")
        for source, said in [
            ("def forward(*a): return None", "but is None"),
            ("def forward(*a): return [object()]", "at layer 0"),
            ("def forward(*a): raise KeyError('[b]')", "stops at line 1: KeyError: '[b]'"),
        ]:
            path.write_text(source)
            await student.sees(said)


async def test_the_learners_initializers_are_plotted_also_in_a_kit(tmp_path):
    kit = find_workspace(write_files(tmp_path / "kit", COURSE.kit()))
    async with studying(kit, "lab/depth", SMALL) as student:
        await student.sees("he_init is not written yet", "100% dead")
        for source, said in [
            (mistaken("he", "xavier"), "the signal vanishes"),
            (solution("he"), "the signal holds"),
            ("def he_init(a, b): return [[1e300] * a] * b", "the signal explodes"),
            ("def he_init(a, b): return [1]", "should have shape (100, 100)"),
        ]:
            kit.module_path("he").write_text(source)
            await student.sees(said)
        await student.press("a", "a", "up", "up", "left")
        await student.sees("activation tanh", "flat ends", "Activations at layer 19")
