"""The palette: one box that finds commands, places and passages of the lessons."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import ClassVar, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalGroup
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import OptionList

from grader.course import Course, Quiz
from grader.errors import CourseError
from grader.text import one_line
from grader.tui import look
from grader.tui.controls import Field
from grader.tui.dialogs import keys_of
from grader.tui.screen import Keys, Place, StudyScreen

_MOST_SHOWN = 40
_SHORTEST_LESSON_QUERY = 3
_LEAD_IN = 24
"""How many characters of a passage are shown before the match."""


class Hit(NamedTuple):
    title: str
    note: str
    run: Callable[[], object]
    keywords: str = ""


class Words(str):
    """What was searched for, given to the screen that shows the lesson."""


class Passage(NamedTuple):
    exercise: str
    text: str


class LessonIndex:
    def __init__(self, course: Course) -> None:
        self._course = course

    def find(self, query: str) -> Iterator[tuple[str, str]]:
        """For each lesson with a paragraph that holds every word: the exercise, and an excerpt."""
        words, seen = query.casefold().split(), set()
        if len(query.strip()) < _SHORTEST_LESSON_QUERY:
            return
        for exercise, text in self._passages:
            folded = text.casefold()
            if exercise not in seen and all(word in folded for word in words):
                seen.add(exercise)
                start = text.rfind(" ", 0, max(0, folded.index(words[0]) - _LEAD_IN)) + 1
                yield exercise, ("…" if start else "") + text[start : start + 200]

    @cached_property
    def _passages(self) -> list[Passage]:
        """Without the hints, which the learner opens one at a time."""
        found: list[Passage] = []
        for name in self._course.exercises:
            with suppress(CourseError):  # explained when the exercise is opened
                text = re.sub(r"```\w*|\*\*|`|^#+ ", "", self._course.lesson(name).text, flags=re.M)
                found += (Passage(name, " ".join(part.split())) for part in text.split("\n\n"))
        return found


def matching(hits: Iterable[Hit], query: str) -> list[Hit]:
    """Those that hold every word, with whole titles and then the starts of words first."""
    words = query.casefold().split()

    def rank(hit: Hit) -> tuple[bool, bool]:
        title = hit.title.casefold()
        whole = title.rpartition(": ")[2].split() == words
        return not whole, not all(re.search(rf"\b{re.escape(word)}", title) for word in words)

    found = (h for h in hits if all(w in f"{h.title} {h.keywords}".casefold() for w in words))
    return sorted(found, key=rank)


class Palette(ModalScreen[None]):
    """Textual's own searches in the background, so a quick enter could run the wrong hit."""

    CSS_PATH = look.styles("forms")
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[Keys] = [
        Binding("escape", "dismiss"),
        Binding("enter", "choose"),
        Binding("down,tab", "move('cursor_down')"),
        Binding("up,shift+tab", "move('cursor_up')"),
        Binding("pagedown", "move('page_down')"),
        Binding("pageup", "move('page_up')"),
    ]

    def __init__(self, prompt: str, find: Callable[[str], Sequence[Hit]]) -> None:
        super().__init__(classes="dialog")
        self._prompt, self._find = prompt, find
        self._found: Sequence[Hit] = ()
        self._list = OptionList()

    def compose(self) -> ComposeResult:
        self._list.can_focus = False
        with VerticalGroup(classes="card") as card:
            card.border_title = self._prompt
            yield Field()
            yield self._list

    def on_mount(self) -> None:
        self._show()

    def on_input_changed(self) -> None:
        self._show()

    def on_option_list_option_selected(self) -> None:
        self.action_choose()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self and self.is_active:
            self.dismiss()

    async def action_move(self, action: str) -> None:
        await self._list.run_action(action)

    def action_choose(self) -> None:
        if self.is_active and self._list.highlighted is not None:
            self.dismiss()
            self.app.call_later(self._found[self._list.highlighted].run)

    def _show(self) -> None:
        found = self._found = self._find(self.query_one(Field).value)
        self._list.set_options(map(_row, found[:_MOST_SHOWN]))
        self._list.highlighted = 0 if found else None
        more = f"{len(found) - _MOST_SHOWN} more: keep typing · " * (len(found) > _MOST_SHOWN)
        state = f"{more}enter opens" if found else "nothing found"
        self.query_one(".card").border_subtitle = f"{state} · esc closes"


def main_palette(
    screen: StudyScreen, places: Mapping[str, Place], jump: Callable[..., object]
) -> Palette:
    """`jump` opens a place, and takes what to show there as a second argument."""
    app, lessons = screen.app, LessonIndex(screen.study.course)
    hits = [
        Hit(key.meaning, f"Key: {key.display}", partial(app.run_action, key.action, key.owner))
        for key in keys_of(screen)
        if not key.action.endswith("search")
    ]
    for place in places.values():
        go = "Go to the quiz" if isinstance(place.item, Quiz) else "Go to"
        hits.append(Hit(f"{go}: {place.title}", place.section, partial(jump, place), place.id))
    if not app.no_color:
        themes = [
            Hit(name, "", partial(setattr, app, "theme", name)) for name in app.available_themes
        ]
        choose = partial(Palette, "Search for themes", partial(matching, themes))
        hits.append(Hit("Theme", "Choose among all themes", lambda: app.push_screen(choose())))
    hits.append(Hit("Quit", "Key: ctrl+q", app.action_quit))

    def find(query: str) -> list[Hit]:
        return matching(hits, query) + [
            Hit(f"Lesson: {places[name].title}", excerpt, partial(jump, places[name], Words(query)))
            for name, excerpt in lessons.find(query)
        ]

    return Palette("Search for commands, exercises and words in the lessons", find)


def _row(hit: Hit) -> Content:
    return look.text(one_line(hit.title)) + look.text(f"  {one_line(hit.note)}", look.MUTED)
