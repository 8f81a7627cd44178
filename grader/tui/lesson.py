"""A lesson, followed by the hints that the learner has opened."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll

from grader.course import Course, Lesson
from grader.tui.frame import reporting
from grader.tui.prose import Prose


class LessonPane(VerticalScroll):
    BORDER_TITLE = "Lesson"

    def __init__(self, lesson: Lesson, open_hints: int) -> None:
        super().__init__(id="lesson", classes="pane")
        self._lesson = lesson
        self.open_hints = min(open_hints, len(lesson.hints))

    @property
    def has_hints(self) -> bool:
        return bool(self._lesson.hints)

    def compose(self) -> ComposeResult:
        yield Prose(self._lesson.text)
        yield from map(self._hint, range(self.open_hints))
        self._count_hints()

    async def open_hint(self) -> None:
        """Once all are open, this only scrolls to them."""
        if self.open_hints < len(self._lesson.hints):
            self.open_hints += 1
            await self.mount(self._hint(self.open_hints - 1))
            self._count_hints()
        self.anchor()

    def _hint(self, index: int) -> Prose:
        hint = Prose(self._lesson.hints[index], classes="hint")
        hint.border_title = f"Hint {index + 1} of {len(self._lesson.hints)}"
        return hint

    def _count_hints(self) -> None:
        if self.has_hints:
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
