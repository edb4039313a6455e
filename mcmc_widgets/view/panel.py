"""One run's charts on one sheet, at any step."""

from collections.abc import Hashable, Sequence

from mcmc_widgets.base.errors import RunError
from mcmc_widgets.engine.live.recording import Recording
from mcmc_widgets.engine.live.self_tuning_run import SelfTuningRun
from mcmc_widgets.graphics.layout import Group, beside
from mcmc_widgets.graphics.marks import Axis, Card, Drawing, Key, Mark, Plot, legend_of, xy
from mcmc_widgets.graphics.style import STYLES
from mcmc_widgets.trace.kinds import kind_of
from mcmc_widgets.view.caption import caption_and_question
from mcmc_widgets.view.charts.chart import Chart
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.projection import Projection
from mcmc_widgets.view.status import Statistics


class ChartState:
    """The state of one chart in one panel, as it was last drawn."""

    def __init__(self, chart: Chart) -> None:
        self.chart, self.group = chart, Group("", [])
        self.renewed = True
        """Whether it started from a blank card."""
        self.lasting: list[Mark] = []
        self.marks: list[Mark] = []
        self.legend: list[Key] = []
        """The legend of all its lasting marks."""
        self.failure: Exception | None = None
        self._key: Hashable = None
        self._layers: list[Layer] = []

    def draw(self, moment: Moment, since: int | None) -> None:
        """Draw the chart. It may call the user's code; if that fails, the other charts go on."""
        try:
            self._draw(self.chart.projection.seen(moment), None if self.failure else since)
            self.failure = None
        except Exception as error:
            name, box = self.chart.name, ((0, 0), (0, 0), (1, 0), (1, 0))
            self._begin([Plot(name, box, Axis(0, 1), Axis(0, 1), framed=False)])
            self.failure, self.renewed = error, True
            self.marks = [Mark(name, "note", xy(0.5, 0.5), text="This chart cannot be drawn.")]

    def _draw(self, moment: Moment, since: int | None) -> None:
        key = self.chart.key(moment)
        self.renewed, self._key, self.lasting = since is None or key != self._key, key, []
        if since is None or self.renewed:
            plots, self._layers = self.chart.build(moment)
            self._begin(plots)
            self.lasting, since = [m for layer in self._layers for m in layer.backdrop(moment)], 0
        for layer in self._layers:
            self.lasting += [mark for mark in layer.added(moment, since) if len(mark.points)]
        self.legend += [key for key in legend_of(self.lasting) if key not in self.legend]
        self.marks = [mark for layer in self._layers for mark in layer.current(moment)]

    def _begin(self, plots: list[Plot]) -> None:
        chart, self.lasting, self.legend = self.chart, [], []
        plots = [
            plot._replace(
                label="" if k else chart.name,
                gestures=plot.gestures + chart.gestures,
                waits=plot.waits or not chart.draws_step,
            )
            for k, plot in enumerate(plots)
        ]
        self.group = Group(chart.heading, plots, chart.height, chart.width)


class Panel:
    """One run's sheet. With a `title`, it is one of several side by side."""

    def __init__(self, recording: Recording, title: str = "", colour: int = 0) -> None:
        self.recording, self.title, self.colour = recording, title, colour
        self.statistics = Statistics()
        self.plots: list[Plot] = []
        self.chain: int | None = None
        """The chain that is picked out from the rest."""
        self.was_slow = True
        """Whether the last drawing showed its step in full."""
        self._kind = kind_of(recording.trace)
        self._states: list[ChartState] = []
        self._groups: list[Group] = []
        self._cards: list[Card] = []

    def moment(self, step: int, burn_in: int, *, slow: bool = True) -> Moment:
        trace = self.recording.trace.until(step)
        segment = trace.segment
        first, slow = max(burn_in, segment.start), slow or segment.tuning
        return Moment(trace, self._kind, first, slow, self.colour, bool(self.title), self.chain)

    def assess(self, moment: Moment, seconds: float, axes: list[int]) -> list[str]:
        """Give `moment` its findings and statistics, and return the parts of its status line."""
        status, now = self.statistics.at(moment, seconds)
        latest, moment.findings = self.statistics.latest, status.findings
        moment.assessed = latest.analysis.by_chain if latest and latest.is_measured else None
        return self.statistics.phrases(status, now, axes)

    def draw(
        self, charts: Sequence[Chart], moment: Moment, since: int | None, seconds: float
    ) -> Drawing:
        """Return what follows the last drawing, which was of step `since`, or a blank sheet.

        Expensive numbers may take `seconds`, and otherwise lag.
        """
        if since is None:
            self._states = [ChartState(chart) for chart in charts]
        states, projection, self.was_slow = self._states, charts[0].projection, moment.slow
        phrases = self.assess(moment, seconds, projection.axes)
        lasting, marks, legend, renewed = [], [], [], []
        for card, state in enumerate(states):
            state.draw(moment, since)
            lasting += state.lasting
            marks += state.marks
            legend += state.legend + legend_of(state.marks)
            renewed += [card] * (state.renewed and since is not None)
        if (since is None or renewed) and (groups := [s.group for s in states]) != self._groups:
            cards, plots = beside(groups)
            if renewed and (cards != self._cards or _names(plots) != _names(self.plots)):
                return self.draw(charts, moment, None, seconds)
            self._groups, self._cards, self.plots = groups, cards, plots
        words, legend = self._words(projection, moment, phrases), list(dict.fromkeys(legend))
        plots, cards, fresh = self.plots, self._cards, since is None
        return Drawing(plots, fresh, lasting, marks, legend, words, moment.step, 0, cards, renewed)

    def raise_failure(self) -> None:
        """Raise the error of any chart that failed in the last drawing."""
        for state in self._states:
            if state.failure:
                raise state.failure

    def _words(self, projection: Projection, moment: Moment, phrases: list[str]) -> dict[str, str]:
        info, (caption, question) = moment.trace.info, caption_and_question(moment, projection)
        if self.title:
            densities, gradients = moment.trace.cost(moment.step)
            phrases += [f"densities {densities:,.0f}", f"gradients {gradients:,.0f}"]
        source = "" if self.title or not info.target else info.target.source
        remarks = [finding.message for finding in moment.findings]
        if isinstance(self.recording, SelfTuningRun):
            remarks.append(self.recording.remark_at(moment.step))
        return {
            "title": self.title or info.sampler,
            "subtitle": f"on {source.removeprefix('targets.').partition('(')[0]}" if source else "",
            "status": " · ".join(phrases),
            "finding": "\n".join(filter(None, remarks)),
            "error": "\n".join(
                f"The chart {state.chart.name!r} cannot be drawn. {described(state.failure)}"
                for state in self._states
                if state.failure
            ),
            "caption": caption,
            "question": question,
        }


def without_exact(drawing: Drawing) -> Drawing:
    """Return the drawing without the marks, keys and figures that show the right answer."""
    parts = (each.partition(" (exact")[0] for each in drawing.words["status"].split(" · "))
    return drawing._replace(
        lasting=[mark for mark in drawing.lasting if not STYLES[mark.role].exact],
        marks=[mark for mark in drawing.marks if not STYLES[mark.role].exact],
        legend=[key for key in drawing.legend if not STYLES[key.role].exact],
        words={**drawing.words, "status": " · ".join(parts)},
    )


def described(error: BaseException) -> str:
    plain = isinstance(error, RunError) or type(error) is ValueError
    return str(error) if plain else f"{type(error).__name__}: {error}"


def _names(plots: Sequence[Plot]) -> list[str]:
    return [plot.name for plot in plots]
