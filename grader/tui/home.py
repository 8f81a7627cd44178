"""Home: the whole course at a glance, with the cursor where the learner stopped."""

import re
from contextlib import suppress
from itertools import groupby
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, HorizontalGroup, Vertical
from textual.content import Content
from textual.widgets import Digits, Static
from textual.widgets.option_list import Option

from grader.course import Exercise, Quiz
from grader.errors import CourseError
from grader.results import ItemResult
from grader.text import counted, marks, shortened
from grader.tui import look
from grader.tui.controls import Menu, TextPane
from grader.tui.screen import Keys, Place, StudyScreen
from grader.tui.study import Study
from grader.workspace.editing import OpenModule
from grader.workspace.live import Checked, CheckError, Event, FilesChanged, Idle

_OPENING = {"not_started": "to start", "failed": "to carry on", "passed": "to look back"}
_LINK = re.compile(r"(?<![\w\]])\[([^][]+)\](?:\[[^][]*\]|\([^()]*\))")
_MOST_SOURCE = 8000


class Home(StudyScreen):
    ABOUT = (
        "Work down the list, or in any order you like: ○ is not started, ◐ is under way and ✓ is "
        "done. Your work is plain files in the workspace, and the app opens where you stopped."
    )
    BINDINGS: ClassVar[Keys] = [
        Binding("enter", "open", "Open", tooltip="Open what is under the cursor"),
        Binding("n", "next", "Next to do", tooltip="Move to the next unfinished item"),
        Binding("slash", "app.search", "Search", tooltip="Search the exercises and lessons"),
        Binding("q", "app.quit", "Quit", tooltip="Leave the app"),
    ]

    def __init__(self, study: Study, places: dict[str, Place]) -> None:
        super().__init__(study)
        self._places = places
        self._list = Menu(id="places", classes="pane")
        self._preview, self._source = TextPane("preview"), TextPane("source")
        self._drawn_from: dict[str, object] = {}
        self._previewed: object = None
        self._totalled: object = None
        """These three hold what was last drawn, which is not drawn again."""
        self._badges: dict[str, str] = {}

    def body(self) -> ComposeResult:
        self._list.border_title = "Course"
        self._list.add_options(self._options())
        with Horizontal():
            yield self._list
            with Vertical():
                with HorizontalGroup(id="overall", classes="pane") as overall:
                    overall.border_title = "Progress"
                    yield Digits()
                    yield Static()
                yield self._preview
                yield self._source

    def on_mount(self) -> None:
        self._return_to_place()

    def on_screen_resume(self) -> None:
        self._return_to_place()

    def on_resize(self) -> None:
        self._show()

    def on_checker_event(self, event: Event) -> None:
        if not self.is_active:
            return
        match event:
            case FilesChanged():
                self._show()
            case Checked(ItemResult(id=name)) | CheckError(str(name)):
                self._show_row(self._places[name])
                self._show_overall()
                if name == self._place.id:
                    self._show_preview()
            case Idle():
                self._show_badges()

    def on_option_list_option_highlighted(self) -> None:
        self._show_preview()

    def on_option_list_option_selected(self) -> None:
        self.action_open()

    def action_open(self) -> None:
        self.open(self._place.id)

    def action_next(self) -> None:
        order = list(self._places.values())
        after = order.index(self._place) + 1
        for place in order[after:] + order[:after]:
            if place.item and self.study.standing(place.item).status != "passed":
                self._list.highlighted = self._list.get_option_index(place.id)
                return
        self.notify("Everything is done. Hand it in with: grader pack")

    @property
    def _place(self) -> Place:
        option = self._list.highlighted_option
        return self._places[(option and option.id) or next(iter(self._places))]

    def _return_to_place(self) -> None:
        place = self._places.get(self.study.progress.now.place, self._place)
        self._list.highlighted = self._list.get_option_index(place.id)
        self._show()
        if self._badges:  # the first ones wait until the checker is idle
            self._show_badges()

    def _options(self) -> list[Option]:
        options: list[Option] = []
        for section, group in groupby(self._places.values(), lambda place: place.section):
            gap = "\n" if options and self.app.size.height >= 30 else ""
            options.append(Option(look.text(gap + section, f"bold {look.FOCUS}"), disabled=True))
            options += (Option(self._row(place), id=place.id) for place in group)
        return options

    def _row(self, place: Place) -> Content:
        self._drawn_from[place.id] = self._state_of(place)
        width = 52 if self.wide else 37
        if (item := place.item) is None:
            badge = look.text(self._badges.get(place.id, ""), look.WARN)
            return look.spread(Content.assemble(("◆ ", look.KEY), place.title), badge, width)
        standing = self.study.standing(item)
        if self.study.course.has_solutions:
            figure = f"{marks(standing.score)}/{marks(item.points)}"
        elif isinstance(item, Quiz):
            figure = f"{self.study.answered[item.id]} of {len(item.questions)}"
        else:
            figure = ""
        right = look.text(f"{figure:>6}", look.GOOD if standing.status == "passed" else look.MUTED)
        if self.wide and self.study.course.has_solutions:
            right = look.bar(standing.score / item.points, 10) + " " + right
        return look.spread(
            look.STATUS_SIGNS[standing.status] + look.text(f" {item.title}"), right, width
        )

    def _show(self) -> None:
        for place in self._places.values():
            self._show_row(place)
        self._show_overall()
        self._show_preview()

    def _show_row(self, place: Place) -> None:
        if self._drawn_from[place.id] != self._state_of(place):
            self._list.replace_option_prompt(place.id, self._row(place))

    def _state_of(self, place: Place) -> object:
        """All that its row depends on."""
        standing = place.item and self.study.standing(place.item)
        return self.wide, standing, self.study.answered.get(place.id), self._badges.get(place.id)

    def _show_badges(self) -> None:
        for place in self._places.values():
            if place.badge:
                self._badges[place.id] = place.badge(self.study)
                self._show_row(place)

    def _show_overall(self) -> None:
        study = self.study
        earned, most = study.totals()
        if self._totalled == (totalled := (earned, study.done())):
            return
        self._totalled = totalled
        self.query_one(Digits).update(f"{int(100 * earned / most + 1e-6)}%")
        done = f"{study.done()} of {len(study.items)} done"
        if study.done() == len(study.items):
            words = ["All done. Well done!", "Hand it in with:", "grader pack"]
        elif study.course.has_solutions:
            words = [done, f"{marks(earned)}/{marks(most)} points"]
        else:
            words = [done, "Marks come later,", "from hidden checks."]
        first, *rest = words
        self.query_one("#overall > Static", Static).update(
            look.lines(look.text(first, "bold"), *(look.text(line, look.MUTED) for line in rest))
        )

    def _show_preview(self) -> None:
        place = self._place
        self.call_after_refresh(self._show_source)  # syntax colours would delay the first frame
        outcome = self.study.outcomes.get(place.id)
        state = place.id, self._state_of(place), outcome, self.study.answers_problem
        if state == self._previewed:
            return
        self._previewed = state
        opening = _OPENING[self.study.standing(place.item).status] if place.item else "to open"
        if isinstance(place.item, Exercise):
            details = self._about_exercise(place.item)
        elif isinstance(place.item, Quiz):
            details = self._about_quiz(place.item)
        else:
            details = [look.text(place.about)]
        shown = look.paragraphs(look.key_hint("enter", opening), *details)
        self._preview.show(shown, look.text(place.title))
        self._source.set_class(isinstance(place.item, Exercise), "-has-code")

    def _show_source(self) -> None:
        if self._source.display and isinstance(item := self._place.item, Exercise):
            from textual.highlight import highlight

            with suppress(OSError, CourseError):  # explained when the exercise is opened
                source = shortened(OpenModule(self.study.workspace, item.id).text, _MOST_SOURCE)
                self._source.show(highlight(source, language="python"), f"exercises/{item.id}.py")

    def _about_exercise(self, exercise: Exercise) -> list[Content]:
        outcome = self.study.outcomes.get(exercise.id)
        try:
            lesson = self.study.course.lesson(exercise.id).text
        except CourseError as error:
            return [look.text(str(error), look.BAD)]
        details = [look.text(_opening(lesson))]
        if isinstance(outcome, CheckError):
            details.append(look.text(f"! {outcome.message}", look.WARN))
        elif isinstance(outcome, ItemResult):
            mistake = next((check.mistake for check in outcome.checks if check.mistake), "")
            details += [look.text(mistake, look.WARN), look.check_list(outcome)]
        return details

    def _about_quiz(self, quiz: Quiz) -> list[Content]:
        if problem := self.study.answers_problem:
            return [look.text(f"! {problem}", look.WARN)]
        answered = f"{self.study.answered[quiz.id]} answered"
        rule = (
            "Your first answer to each question counts, and is explained. After that you can "
            "practise as often as you like."
            if self.study.course.has_solutions
            else "You can change your answers until you hand them in to be marked."
        )
        return [
            look.text(f"{counted(len(quiz.questions), 'question')}, {answered}."),
            look.text(rule),
        ]


def _opening(lesson: str) -> str:
    """The whole sentences of a lesson's first paragraph, without Markdown's marks."""
    paragraph = re.search(r"^\w(?:.|\n(?=\w))*[.?!](?=\s)", lesson, re.MULTILINE)
    text = _LINK.sub(r"\1", paragraph[0]) if paragraph else ""
    return " ".join(re.sub(r"\*\*|`", "", text).split())
