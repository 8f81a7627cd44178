import runpy
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest

from app.driving import SMALL, studying
from app.strokes import STROKES
from grader.tui.lab.depth import SCHEMES, expected_signals
from grader.tui.lab.digits import example, reader, to_pixels
from grader.tui.lab.network import ACTIVATIONS, read_inputs, read_sizes, worked_example
from grader.tui.lab.plots import bars
from grader.workspace import find_workspace
from support import COURSE, mistaken, solution, write_files

pytestmark = pytest.mark.anyio


def test_the_labs_arithmetic_is_the_courses():
    forward = runpy.run_path(COURSE.solution_path("forward"))["forward"]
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
        ("sigmoid", ["no signal", "vanishes", "saturates", "vanishes", "vanishes"]),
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


def test_the_spread_is_across_inputs_so_sigmoid_loses_three_quarters_in_each_layer():
    xavier = expected_signals("sigmoid")[3]
    assert xavier.layers[-1].std() > 0.1  # its neurons still differ from each other
    assert all(0.18 < after / before < 0.28 for before, after in pairwise(xavier.spreads))


def test_an_empty_bin_has_no_bar_and_a_nearly_empty_one_has():
    assert bars([1000, 0, 1, 500], 2) == ["█   ", "█ ▁█"]


def test_the_trained_network_reads_examples_and_drawings_of_any_size():
    def read(pixels):
        return reader(pixels).activations[-1].argmax()

    assert [read(example(digit)) for digit in range(10)] == list(range(10))
    for digit, strokes in STROKES:
        lines = (np.linspace(a, b, 30) for stroke in strokes for a, b in pairwise(stroke))
        ink = {(round(row), round(column)) for line in lines for row, column in line}
        assert read(to_pixels(ink)) == digit
    assert (
        read(to_pixels({(0, 0), (0, 1), (0, 2), (0, 3), (1, 3), (2, 2), (3, 2), (4, 1), (5, 1)}))
        == 7
    )


async def test_a_digit_is_drawn_by_keys_or_mouse_and_read_by_the_learners_forward(bundled):
    async with studying(bundled, "lab/digits", SMALL) as student:
        await student.press("space", *["down"] * 9)
        await student.sees("The network reads a 1", "not written yet", "pen down")
        bundled.module_path("forward").write_text(solution("forward"))
        await student.press("c")
        await student.drag((7, 4), (25, 4), (13, 16))
        await student.sees("Your network reads a 7", "10/142 points")
        upside_down = solution("forward").replace(
            "return outputs", "return [a[::-1] for a in outputs]"
        )
        bundled.module_path("forward").write_text(upside_down)
        await student.sees("Your network reads a 2", "first goes wrong")
        bundled.module_path("forward").write_text("def forward(*a): return 1 / 0")
        await student.sees("gives no ten numbers", "ZeroDivisionError")


async def test_xor_is_solved_by_hand_and_fails_without_an_activation(bundled):
    async with studying(bundled, "lab/xor", SMALL) as student:
        await student.sees("3 of 4 right")
        before = student.screen.count("▒")
        for change in (0, 2, 0, 2, 0, -2, 0, -6):
            await student.press(*["up" if change > 0 else "down"] * abs(change), "right")
        await student.sees("Solved!", "0/142 points")
        assert student.screen.count("▒") < before
        await student.press("a")
        await student.sees("one straight line", "3 of 4 right")
        await student.press("x", "h", "h", "h", "h", "y")
        await student.sees("Solved!")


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
