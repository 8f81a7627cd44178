"""Drives the app with real keys on the real engine, and a small course to do it on."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual import events
from textual.keys import _character_to_key

from grader.course import load_course
from grader.tui.app import GraderApp
from support import write_files

SMALL, LARGE = (80, 24), (160, 45)
_CHARACTERS = {"space": " ", "question_mark": "?", "enter": "\r", "tab": "\t"}

SOLUTION = '''def {name}(n):
    """Return {factor} times n."""
    ### BEGIN SOLUTION
    return {factor} * n
    ### END SOLUTION
'''
SUITE = '''def test_small(learner, reference):
    """small numbers"""
    from grader.suite import expect

    expect(learner.{name}(3), reference.{name}(3))


def test_zero(learner):
    """zero"""
    assert learner.{name}(0) == 0
'''
LESSON = """# Doubling

To **double** a number, add it to itself.

```formula
d = 2 · n
```

```pycon
>>> double(4)
8
```

## Hints

### One

Use multiplication.

### Two

The factor is two.
"""
QUIZ = """title = "Numbers"

[[question]]
id = "even"
text = "Which is [bold]even[/bold]?"
options = ["three", "four", "five"]
lesson = "double"
tags = ["interview"]

[[question]]
id = "primes"
kind = "multiple"
text = "Which are prime?"
options = ["seven", "eight", "eleven"]

[[question]]
id = "share"
kind = "numeric"
text = "What is 373 / 500?"
tolerance = 0.001
"""
DRILL = """format = 1
title = "Doubles"
lesson = "double"

[[variant]]
values = { n = "integer(10, 99)" }
question = "What is twice {{ n }}?"
answer = "2 * n"
working = "{{ n }} + {{ n }} = {{ answer }}"
slip = [{ answer = "n + 2", says = "That adds two." }]
"""
MANIFEST = """format = 1
id = "sums"
title = "Sums"
exercise = [
    { id = "double", title = "Doubling", points = 4 },
    { id = "triple", title = "Tripling", points = 4 },
]
quiz = [{ id = "numbers", points = 3 }]

# An endless loop then ends only if it is cancelled.
[limits]
call_cpu_seconds = 900
call_clock_seconds = 900
exercise_cpu_seconds = 900
"""
RIGHT = "def double(n):\n    return n + n\n"
WRONG = "def double(n):\n    return n * n\n"
ENDLESS = "def double(n):\n    while id(0):\n        pass\n"


def small_course(folder):
    files = {
        "exercises/course.toml": MANIFEST,
        "exercises/lessons/double.md": LESSON,
        "quizzes/numbers.toml": QUIZ,
        "quizzes/drills/doubles.toml": DRILL,
        "solutions/answers.toml": '[numbers]\neven = "b"\nprimes = ["a", "c"]\nshare = 0.746\n',
        "solutions/explanations/numbers.toml": '[even]\na = "Three is odd."\nb = "Two twos."\n',
    }
    for name, factor in (("double", 2), ("triple", 3)):
        files[f"solutions/{name}.py"] = SOLUTION.format(name=name, factor=factor)
        files[f"solutions/suites/test_{name}.py"] = SUITE.format(name=name)
    return load_course(write_files(folder, files))


class Student:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def screen(self):
        """What is on the screen, without its colours."""
        strips = self.app.screen._compositor.render_strips()
        return "\n".join(strip.text.rstrip() for strip in strips) + "\n"

    @property
    def notices(self):
        return " ".join(notice.message for notice in self.app._notifications)

    async def press(self, *keys):
        """All at once, as keys arrive over SSH."""
        for key in keys:
            typed = len(key) == 1
            name = _character_to_key(key) if typed else key
            self.app.post_message(events.Key(name, key if typed else _CHARACTERS.get(key)))
        await self.settle()

    async def settle(self):
        while self.app.is_running and (self.app.message_queue_size or self.app.pending_input):
            await asyncio.sleep(0.002)
        if self.app.is_running:
            await self.pilot.pause(0)

    async def type(self, text):
        await self.press(*("enter" if key == "\n" else key for key in text))

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        await self.settle()

    async def until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, f"{self.screen}\n{self.notices}"
            await asyncio.sleep(0.02)
        await self.settle()  # a pane's text can change before the layout that goes with it

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.screen + self.notices for text in texts))

    async def choose(self, option):
        """Press the number that is shown beside this option."""
        await self.sees(option[:30])
        (row,) = (row for row in self.app.screen.query("Row") if _shows(row, option))
        await self.press(next(c for c in row.label.content.plain if c.isdigit()))

    async def search(self, words):
        await self.press("ctrl+p", *words, "enter")

    async def click_on(self, text):
        await self.sees(text)
        y, line = next((y, s) for y, s in enumerate(self.screen.split("\n")) if text in s)
        await self.drag((line.index(text), y))

    async def drag(self, *points):
        """With the left button, through these columns and rows."""
        moves = ((events.MouseMove, point) for point in points[1:])
        for kind, (x, y) in [(events.MouseDown, points[0]), *moves, (events.MouseUp, points[-1])]:
            self.app.post_message(kind(None, x, y, 0, 0, 1, False, False, False))
        await self.settle()

    async def go_to(self, place):
        """From home, by the arrow keys."""
        await self.sees("Course")
        order = list(self.app.places)
        now = self.app.screen.query_one("#places").highlighted_option.id
        steps = order.index(place) - order.index(now)
        if abs(steps) > len(order) / 2:
            steps -= len(order) * (1 if steps > 0 else -1)
        await self.press(*["down" if steps > 0 else "up"] * abs(steps), "enter")


def _shows(row, option):
    return row.display and row.words.content.plain.startswith(option)


@asynccontextmanager
async def studying(workspace, place=None, size=(130, 30)):
    app = GraderApp(workspace, seed=7)
    app.animation_level = "none"
    async with app.run_test(size=size) as pilot:
        student = Student(pilot)
        if place:
            await student.go_to(place)
        yield student
