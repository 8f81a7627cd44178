"""Keys pressed at random, on every screen, neither crash the app nor touch finished work."""

from random import Random

import pytest

from app.driving import SMALL, studying
from support import mistaken, solution

# Without e, which asks to edit; y, which confirms; o, which starts an editor; and q.
KEYS = [
    *"abcdfghijklmnprstuvwxz123459/?!.-[] ",
    *["enter", "escape", "tab", "shift+tab", "up", "down", "left", "right"] * 3,
    *["home", "end", "pageup", "pagedown", "backspace", "delete", "f1", "f5"],
    *(f"ctrl+{letter}" for letter in "cdfglstuvxz"),
]
PLACES = [
    "the forward pass",
    "go to the quiz",
    "drills",
    "practice questions",
    "daily review",
    "step through",
    "draw a digit",
    "solve xor",
    "vanishing and",
]


async def press_at_random(workspace, seed, size, keys_each):
    files = {
        "exercises/forward.py": mistaken("forward", "no-hidden-activation"),
        "exercises/layer.py": solution("layer"),
        "answers.toml": "[feedforward]\n" + "".join(f'q{n} = "a"\n' for n in range(1, 13)),
    }
    for name, text in files.items():
        (workspace.root / name).write_text(text, encoding="utf-8")
    before, rng = workspace.submission(), Random(seed)
    async with studying(workspace, size=size) as student:
        for place in PLACES:
            while len(student.app.screen_stack) > 1:
                await student.press("escape")
            await student.search(place)
            assert len(student.app.screen_stack) == 2
            for key in rng.choices(KEYS, k=keys_each):
                # In the palette, enter can choose to edit, to quit or to start an editor.
                in_palette = type(student.app.screen).__name__ == "Palette"
                if key != "escape" or len(student.app.screen_stack) > 2:
                    await student.press("escape" if in_palette and key == "enter" else key)
    assert workspace.submission() == before


@pytest.mark.anyio
async def test_stray_keys_on_every_screen(bundled):
    await press_at_random(bundled, 0, SMALL, 15)
