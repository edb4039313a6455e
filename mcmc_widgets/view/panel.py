"""One timeline, drawn at any step."""

import numpy as np

from mcmc_widgets.inference.timeline import Timeline
from mcmc_widgets.samplers.words import count
from mcmc_widgets.view import readout
from mcmc_widgets.view.backdrop import Backdrop
from mcmc_widgets.view.ink import CLOUD, Ink
from mcmc_widgets.view.layout import arrange
from mcmc_widgets.view.marks import Drawing, Key, Mark, keys
from mcmc_widgets.view.move import Move
from mcmc_widgets.view.style import series
from mcmc_widgets.view.tally import Tally
from mcmc_widgets.view.ticks import round_up
from mcmc_widgets.view.viewport import Viewport
from mcmc_widgets.view.whereabouts import whereabouts

FAST = "Too fast to follow each step. Pause, or slow down, to see one drawn and put into words."
IN_FULL = 4
"""How many chains have their step drawn in full."""


class Panel:
    """With a `title`, it is one of several side by side, and is drawn more plainly."""

    def __init__(
        self, timeline: Timeline, view: Viewport, title: str = "", colour: int = 0
    ) -> None:
        self.timeline, self.view, self.title, self.colour = timeline, view, title, colour
        self.burn_in = 0
        self.verdict = readout.Verdict()
        self._legend: dict[Key, None] = {}
        self._backdrop: tuple[int, Backdrop] | None = None

    def first(self, step: int) -> int:
        """The last step that histograms and numbers leave out."""
        return max(self.burn_in, self.timeline.settled(step))

    def caption(self, step: int) -> str:
        timeline = self.timeline
        if timeline.chains > CLOUD:
            return (
                f"Each dot is one of {timeline.chains:,} chains, after {count(step, 'step')}. "
                "The histograms are across chains, at this moment."
            )
        if step == 0 and timeline.declaration.independent:
            return "No candidate has been drawn yet."
        who = "Chain 0: " if timeline.chains > 1 else ""
        if step == 0:
            return f"{who}Starting at {self.view.say(timeline.history.all.values[0, 0])}."
        with np.errstate(all="ignore"):
            return who + Move(timeline, self.view, step).caption()

    def draw(self, before: int | None, step: int, *, slow: bool, judge: bool) -> Drawing:
        """What follows the drawing of step `before`, which must be the last made, or a blank sheet.

        With `judge`, the dear statistics are brought up to date.
        """
        timeline, first = self.timeline, self.first(step)
        steps = int(round_up(max(step, 50)))
        fresh = before is None or (steps, first) != (self._ink.steps, self._ink.first)
        if before is None or first != self._ink.first:
            self._tally, judge = Tally(timeline, self.view, first), True
        ink = self._begin(steps, first) if fresh else []
        ink += self._ink.between(0 if fresh or before is None else before, step)
        self._tally.move_to(step)
        if judge:
            self.verdict = readout.judge(timeline, first, step)
        marks = self._passing(step, slow)
        self._legend |= dict.fromkeys(keys([*ink, *marks]))
        words = {
            "title": self.title,
            "status": " · ".join(self._status(step)),
            "finding": self.verdict.finding,
            "caption": self.caption(step) if slow or timeline.chains > CLOUD else FAST,
        }
        return Drawing(self._ink.layout.plots, fresh, ink, marks, list(self._legend), words, step)

    def _begin(self, steps: int, first: int) -> list[Mark]:
        view = self.view
        if self._backdrop is None or self._backdrop[0] != view.version:
            self._backdrop, self._legend = (view.version, Backdrop(self.timeline, view)), {}
        backdrop = self._backdrop[1]
        layout = arrange(view, backdrop.peaks, steps, compact=bool(self.title))
        self._ink = Ink(self.timeline, view, layout, backdrop, steps, first, self.colour)
        return backdrop.marks(layout)

    def _passing(self, step: int, slow: bool) -> list[Mark]:
        timeline, ink, marks = self.timeline, self._ink, []
        if not timeline.declaration.optimiser:
            marks += self._tally.histograms(ink.layout, ink.backdrop.peaks, series(self.colour))
        present = list(whereabouts(ink, step, slow=slow))
        marks += [mark for mark in present if mark.role in ("trail", "recent")]
        if step and timeline.chains <= CLOUD:
            move = Move(timeline, self.view, step, replay=slow)
            for chain in range(min(timeline.chains, IN_FULL)):
                marks += move.marks(chain, ink.backdrop) if slow else move.company(chain)
        return marks + [mark for mark in present if mark.role not in ("trail", "recent")]

    def _status(self, step: int) -> list[str]:
        timeline = self.timeline
        parts = readout.status(timeline, step, self._tally, self.verdict)
        if timeline.chains > CLOUD:
            parts += readout.spread_across(timeline, self.view, step)
        return parts + (readout.evaluations(timeline, step) if self.title else [])
