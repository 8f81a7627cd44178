"""Goes through unmarked cards: the practice questions, or those that are due today."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from grader.course.answers import Answer
from grader.quiz.arithmetic import calculate
from grader.quiz.attempt import letters_of
from grader.quiz.drills import Problem
from grader.quiz.practice import Card, DrillCard, QuestionCard, RecallCard, Round
from grader.quiz.schedule import RATINGS, Rating, rating_for
from grader.tui import look
from grader.tui.quiz.pane import UNMARKED_KEYS, QuestionScreen, explanation
from grader.tui.screen import Keys, reporting
from grader.tui.study import Study

_NOTHING_DUE = (
    "Questions and drills that you miss come back here, and so do cards on the exercises that "
    "you finish."
)


class CardScreen(QuestionScreen):
    ABOUT = (
        "None of these carries marks. What you miss comes again at the end, and in tomorrow's "
        "review. What you know comes back after longer and longer gaps. On a recall card, think "
        "of your answer, reveal the model one, and say how it went."
    )
    BINDINGS: ClassVar[Keys] = [
        *(
            Binding(str(number), f"rate('{rating}')", word.title())
            for number, (rating, word) in enumerate(RATINGS.items(), start=1)
        ),
        *UNMARKED_KEYS,
        Binding("enter", "finish", "Done"),
    ]

    def __init__(self, study: Study, heading: str, cards: Sequence[Card]) -> None:
        super().__init__(study, heading)
        self._round, self._was_empty = Round(cards, study.progress), not cards
        self._card: Card | None = None
        self._problem: Problem | None = None

    def body(self) -> ComposeResult:
        yield self.pane

    def on_mount(self) -> None:
        self._ask()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        rating = isinstance(self._card, RecallCard) and self.pane.answered
        if action == "rate" or (action == "next" and rating):
            return rating and action == "rate"
        if action == "finish" or (action == "next" and not self._card):
            return action == "finish" and not self._card
        return super().check_action(action, parameters)

    def submit(self) -> None:
        card = self._card
        if isinstance(card, QuestionCard):
            self._judge(card, self.pane.given(card.question, calculate))
        else:
            self._reveal(gave_up=False)

    def action_give_up(self) -> None:
        if isinstance(self._card, QuestionCard):
            self._judge(self._card, None)
        else:
            self._reveal(gave_up=True)

    def action_rate(self, rating: Rating) -> None:
        self._round.rate(rating)
        self._ask()

    def action_next(self) -> None:
        if self._card:
            self._ask()
        else:
            self.action_back()

    def action_finish(self) -> None:
        self.action_back()

    def _ask(self) -> None:
        pane, rng, left = self.pane, self.study.rng, self._round.left
        card = self._card = self._round.current if left else None
        self.lesson, self._problem = card.lesson if card else None, None
        pane.border_subtitle = f"{left} to go" if left else ""
        match card:
            case QuestionCard(question=question):
                pane.border_title = "Question"
                pane.ask(question, rng.sample(question.letters, len(question.letters)))
            case DrillCard():
                pane.border_title = look.text(f"Drill: {card.drill.title}")
                with reporting(self.app, "This drill is broken"):
                    self._problem = card.draw(rng)
                    pane.pose(self._problem)
                    return
                self._round.skip()
                self._ask()
            case RecallCard():
                pane.border_title = "Recall"
                pane.present(card.front, "Think of your answer, then press enter.", "Reveal")
            case None:
                pane.border_title = self.heading
                pane.present("Nothing is due today." if self._was_empty else "✓ That is all.")
                pane.reveal(look.text(self._round.summary() or _NOTHING_DUE), button="Back")

    def _judge(self, card: QuestionCard, answer: Answer | None) -> None:
        feedback = card.feedback(answer)
        heading = [] if answer is None else [look.verdict(bool(feedback.right))]
        said = explanation(feedback, name_the_answer=card.question.kind == "numeric")
        self.pane.reveal(look.lines(*heading, *said), letters_of(card.key))
        self._round.rate(rating_for(bool(feedback.right)))

    def _reveal(self, *, gave_up: bool) -> None:
        if self._problem:
            self._round.rate(rating_for(self.pane.settle_problem(self._problem, gave_up=gave_up)))
        elif isinstance(self._card, RecallCard):
            scale = (
                look.key_hint(str(number), word).stylize(f"@click=screen.rate('{rating}')")
                for number, (rating, word) in enumerate(RATINGS.items(), start=1)
            )
            asks = Content("   ").join([Content("How did it go?"), *scale])
            self.pane.reveal(look.paragraphs(look.text(self._card.back), asks), button="")
