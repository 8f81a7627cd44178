"""The pages in a real browser, on a phone and on a desk, light and dark."""

import pytest

from classes.browser import CHROMIUM, browser
from classes.forked import grader
from classes.samples import KEY, RIGHT, WITH_QUIZ, WRONG
from support import write_files

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")

LONG = "Maximiliane_" * 8
FILES = {
    "ada/parameters.py": RIGHT,
    "ada/answers.toml": KEY,
    "bo/parameters.py": WRONG,
    "bo/answers.toml": KEY.replace('"a"', '"b"'),
    f"{LONG}/parameters.py": f"def count_parameters(sizes):\n    return sizes[99] + {'1' * 200}\n",
    f"{LONG}.x.zip": "damaged",
}
# The least contrast, as WCAG defines it, between any text and what lies behind it.
CONTRAST = """(() => {
  const parts = colour => colour.match(/[\\d.]+/g).map(Number);
  const light = colour => parts(colour).slice(0, 3).map(v => v / 255)
    .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
    .reduce((sum, v, n) => sum + v * [0.2126, 0.7152, 0.0722][n], 0.05);
  const behind = e => (c => parts(c)[3] === 0 ? behind(e.parentElement) : c)
    (getComputedStyle(e).backgroundColor);
  const ratios = [...document.querySelectorAll("body *")]
    .filter(e => [...e.childNodes].some(n => n.nodeType === 3 && n.data.trim()))
    .map(e => light(getComputedStyle(e).color) / light(behind(e)));
  return [Math.min(...ratios.map(r => Math.max(r, 1 / r))), light(behind(document.body))];
})()"""
SIDEWAYS = """[...document.querySelectorAll("html, body *")]
  .filter(e => e.clientWidth && e.scrollWidth > e.clientWidth + 1)
  .map(e => e.outerHTML.slice(0, 80))"""
QUIZ_HEIGHT = "scores.offsetTop - document.getElementById('quiz-feedforward').offsetTop"
BOXES = """[".beside > pre", ".beside .failed-line"]
  .map(selector => document.querySelector(selector).getBoundingClientRect().toJSON())"""


def test_the_pages_fit_the_screen_and_can_be_read(tmp_path):
    write_files(tmp_path / "class", FILES)
    grader("run", "--class", "class", *WITH_QUIZ, "--html", ".", cwd=tmp_path)
    (learner,) = (p for p in tmp_path.glob("learners/M*") if "sizes[99]" in p.read_text("utf-8"))
    with browser(tmp_path / "profile") as tab:
        for width, scheme in ((390, "dark"), (390, "light"), (1280, "light"), (1280, "dark")):
            for page in (tmp_path / "index.html", learner):
                tab.open(page, width, scheme)
                assert page == learner or 0 < tab.evaluate(QUIZ_HEIGHT) < 2 * 844
                tab.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
                assert tab.evaluate(SIDEWAYS) == []
                contrast, paper = tab.evaluate(CONTRAST)
                assert (contrast >= 4.5, paper < 0.1) == (True, scheme == "dark"), contrast
            message, line = tab.evaluate(BOXES)
            is_beside, is_below = line["left"] >= message["right"], line["top"] >= message["bottom"]
            assert is_beside if width == 1280 else is_below
