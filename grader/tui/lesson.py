"""A lesson, followed by links to related places and the hints that have been opened."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from grader.course import Course, Lesson
from grader.tui import look
from grader.tui.prose import Prose
from grader.tui.screen import Place, reporting


class LessonPane(VerticalScroll):
    BORDER_TITLE = "Lesson"

    def __init__(self, lesson: Lesson, open_hints: int, related: Sequence[Place]) -> None:
        super().__init__(id="lesson", classes="pane", can_maximize=True)
        self._lesson, self._related = lesson, related
        self.open_hints = min(open_hints, len(lesson.hints))

    @property
    def has_hints(self) -> bool:
        return bool(self._lesson.hints)

    @property
    def hints_left(self) -> int:
        return len(self._lesson.hints) - self.open_hints

    def compose(self) -> ComposeResult:
        yield Prose(self._lesson.text)
        if self._related:
            links = (
                look.text(place.title, look.FOCUS).stylize(f"@click=screen.visit({place.id!r})")
                for place in self._related
            )
            box = Static(look.lines(*links), id="related")
            box.border_title = look.key_hint("l", "to explore this")
            yield box
        yield from map(self._hint, range(self.open_hints))
        self._count_hints()

    async def open_hint(self) -> None:
        """Once all are open, this only scrolls to them."""
        if self.hints_left:
            self.open_hints += 1
            await self.mount(self._hint(self.open_hints - 1))
            self._count_hints()
        if self.has_hints:
            self.call_after_refresh(self._scroll_to_last_hint)

    def scroll_to_words(self, words: str) -> None:
        self.scroll_to(y=self.query(Prose).first().line_of(words), animate=False)

    def _scroll_to_last_hint(self) -> None:
        """To its start, since it may be taller than the pane."""
        self.scroll_to(y=self.children[-1].virtual_region.y, animate=False)

    def _hint(self, index: int) -> Prose:
        hint = Prose(self._lesson.hints[index], classes="hint")
        hint.border_title = f"Hint {index + 1} of {len(self._lesson.hints)}"
        return hint

    def _count_hints(self) -> None:
        if self._lesson.hints:
            self.border_subtitle = f"hints: {self.open_hints} of {len(self._lesson.hints)} open"


class SideLesson(VerticalScroll):
    """The lesson on a question, on screens that have room for it."""

    BORDER_TITLE = "Lesson"

    def __init__(self, course: Course) -> None:
        super().__init__(classes="pane")
        self._course = course
        self._exercise: str | None = None

    def show(self, exercise: str | None) -> None:
        if exercise != self._exercise:
            self._exercise = exercise
            self.set_class(exercise is not None, "-filled")
            self.remove_children()
            with reporting(self.app, "The lesson can't be shown"):
                if exercise:
                    self.mount(Prose(self._course.lesson(exercise).text))
            self.scroll_home(animate=False)
