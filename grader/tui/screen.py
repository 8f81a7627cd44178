"""What every screen has: the bar at the top, the keys at the bottom, and a way to show errors."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar

from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.message import Message
from textual.reactive import reactive
from textual.screen import Screen
from textual.widget import Widget

from grader.course import Course, Exercise, Quiz
from grader.errors import GraderError, UsageError
from grader.text import marks, printable
from grader.tui import look
from grader.tui.study import Study
from grader.workspace.live import Event

Keys = list[BindingType]


@dataclass
class Open(Message):
    """Asks the app to open a place: on top of this screen, or in its stead."""

    place: str
    origin: Screen[None]
    instead: bool
    detail: object


@dataclass(frozen=True)
class Visit:
    """The exercise that a place was opened from, and its selected failing call, if any."""

    exercise: str
    function: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class Place:
    """An entry on the home screen. A plug-in adds its screens as a list of these."""

    id: str
    title: str
    section: str
    screen: Callable[[Study], "StudyScreen"]
    item: Exercise | Quiz | None = None
    about: str = ""
    lessons: Callable[[Course], Collection[str]] = lambda _: ()
    """The exercises whose lessons link to it."""
    calls: Collection[str] = ()
    """The functions whose failing calls it can show, when it is given a `Visit`."""
    badge: Callable[[Study], str] | None = None
    """A word or two to show beside its title."""


def tell(app: App[Any], message: str) -> None:
    app.notify(printable(message), markup=False, timeout=8)


def warn(app: App[Any], message: str) -> None:
    app.notify(printable(message), severity="error", markup=False, timeout=15)


@contextmanager
def reporting(app: App[Any], what: str) -> Iterator[None]:
    """Turns a failure, such as a full disk or a broken course, into a message."""
    try:
        yield
    except OSError as error:
        warn(app, f"{what}: {error.strerror or error}.")
    except (UsageError, GraderError) as error:
        warn(app, f"{what}: {error}")


class TopBar(Widget):
    totals = reactive((0.0, 1.0))

    def __init__(self, study: Study, heading: str) -> None:
        super().__init__()
        self._study, self._heading = study, heading
        self.totals = study.totals()

    def render(self) -> Content:
        study, width = self._study, self.size.width
        earned, most = self.totals
        unit = "points" if study.course.has_solutions else "done"
        left = Content.assemble(("grader", look.KEY), "  ")
        if self._heading and width >= look.WIDE - 2:
            left += look.text(f"{study.course.title} › ", look.MUTED)
        left += look.text(self._heading or study.course.title, "bold")
        right = look.bar(earned / most, width // 7) + f" {marks(earned)}/{marks(most)} {unit}"
        return look.spread(left, right, width)


class KeyBar(Widget):
    """Textual's footer mounts a widget for each key, anew after each result or change of focus."""

    ALLOW_SELECT = False

    def on_mount(self) -> None:
        self.auto_links = False
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def render(self) -> Content:
        keys: dict[str, Content] = {}
        bindings = (active.binding for active in self.screen.active_bindings.values())
        for binding in sorted(bindings, key=lambda each: each.action.endswith(("back", "help"))):
            if binding.show and binding.action not in keys:
                key = self.app.get_key_display(binding), "bold $footer-key-foreground"
                hint = Content.assemble(" ", key, f" {binding.description}")
                keys[binding.action] = hint.stylize(f"@click=app.simulate_key({binding.key!r})")
        spaced = Content(" ").join(keys.values())
        return spaced if spaced.cell_length <= self.size.width else look.BLANK.join(keys.values())


class StudyScreen(Screen[None]):
    ABOUT: ClassVar[str] = ""
    """Opens the screen's help."""

    def __init__(self, study: Study, heading: str = "") -> None:
        super().__init__()
        self.study, self.heading = study, heading
        self._top_bar = TopBar(study, heading)

    def compose(self) -> ComposeResult:
        self._fit()
        yield self._top_bar
        yield from self.body()
        yield KeyBar()

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def on_checker_event(self, event: Event) -> None:
        """Called with each event of the checker while this screen is open."""

    @property
    def is_typing(self) -> bool:
        """Whether letters are typed rather than taken as commands."""
        return False

    @property
    def wide(self) -> bool:
        return self.app.size.width >= look.WIDE

    @property
    def tall(self) -> bool:
        return self.app.size.height >= look.TALL

    def open(self, place: str, *, instead: bool = False, detail: object = None) -> None:
        self.post_message(Open(place, self, instead, detail))

    def go_to(self, detail: object) -> None:
        """Called once the screen is up, if whoever opened it named something to show there."""

    def refresh_totals(self) -> None:
        self._top_bar.totals = self.study.totals()

    def on_screen_resume(self) -> None:
        self.refresh_totals()

    def on_resize(self) -> None:
        self._fit()

    def action_back(self) -> None:
        if self.is_active:
            self.app.pop_screen()

    def _fit(self) -> None:
        """Textual's breakpoints come after the first layout, which would then be done again."""
        self.update_classes({"-wide": self.wide, "-narrow": not self.wide, "-tall": self.tall})
