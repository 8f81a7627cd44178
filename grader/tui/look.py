"""Themes, and the signs and bars that all screens use. No meaning is carried by colour alone."""

from pathlib import Path, PurePath

from textual.content import Content
from textual.theme import Theme

from grader.results import ItemResult
from grader.text import printable

DARK = Theme(
    name="grader-dark",
    primary="#7aa2f7",
    secondary="#7dcfff",
    accent="#bb9af7",
    success="#73d08a",
    warning="#e0af68",
    error="#f7768e",
    foreground="#d5daf0",
    background="#161821",
    surface="#1d202c",
    panel="#272b3b",
    variables={
        "border-blurred": "#3d435c",
        "block-cursor-background": "#34416b",
        "block-cursor-foreground": "#ffffff",
        "block-cursor-blurred-background": "#272b3b",
        "footer-key-foreground": "#bb9af7",
        "scrollbar": "#3d435c",
        "scrollbar-background": "#161821",
    },
)
LIGHT = Theme(
    name="grader-light",
    primary="#2b5fc7",
    secondary="#0b7a8f",
    accent="#7c3fc4",
    success="#1d8a44",
    warning="#a86a00",
    error="#cc2f4a",
    foreground="#22263a",
    background="#fbfbfd",
    surface="#f0f1f6",
    panel="#e2e5ef",
    dark=False,
    variables={
        "border-blurred": "#b4bad0",
        "block-cursor-background": "#cfdcfa",
        "block-cursor-foreground": "#10142a",
        "block-cursor-blurred-background": "#e2e5ef",
        "footer-key-foreground": "#7c3fc4",
        "scrollbar": "#b4bad0",
        "scrollbar-background": "#fbfbfd",
    },
)
WIDE, TALL = 120, 36
"""From this many columns or rows on, screens show more panes at once."""

GOOD, BAD, WARN = "$text-success", "$text-error", "$text-warning"
FOCUS, KEY, MUTED = "$text-primary", "bold $text-accent", "$foreground 65%"
BLANK = Content("")
STATUS_SIGNS = {
    "passed": Content.styled("✓", GOOD),
    "failed": Content.styled("◐", WARN),
    "not_started": Content.styled("○", MUTED),
}


def styles(*names: str) -> list[str | PurePath]:
    return [Path(__file__).with_name("styles") / f"{name}.tcss" for name in names]


def text(words: str, style: str = "") -> Content:
    """Text from a learner or a course, in which neither markup nor an escape sequence acts."""
    return Content.styled(printable(words).expandtabs(4), style)


def lines(*parts: Content) -> Content:
    return Content("\n").join(parts)


def paragraphs(*parts: Content) -> Content:
    return Content("\n\n").join(part for part in parts if part.plain)


def key_hint(key: str, meaning: str) -> Content:
    return Content.assemble((key, KEY), " ", text(meaning, MUTED))


def bar(share: float, width: int) -> Content:
    full = int(min(share, 1) * width + 1e-9)
    return Content.assemble(("━" * full, GOOD), ("─" * (width - full), "$foreground 25%"))


def spread(left: Content, right: Content, width: int) -> Content:
    """One line with `right` at its far end."""
    room = max(1, width - right.cell_length - 1)
    return left.truncate(room, ellipsis=True, pad=True) + " " + right


def verdict(right: bool) -> Content:
    return text("✓ Right", f"bold {GOOD}") if right else text("✗ Not right", f"bold {BAD}")


def check_list(result: ItemResult) -> Content:
    untried = STATUS_SIGNS["not_started"] if result.status == "not_started" else text("✗", BAD)
    return lines(
        *(
            (STATUS_SIGNS["passed"] if check.passed else untried) + text(f" {check.title}", MUTED)
            for check in result.checks
        )
    )
