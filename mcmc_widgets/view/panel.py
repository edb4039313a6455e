"""One run's charts on one sheet, at any step."""

from collections.abc import Hashable, Sequence

from mcmc_widgets.base.errors import RunError
from mcmc_widgets.engine.live.recording import Recording
from mcmc_widgets.engine.live.self_tuning_run import SelfTuningRun
from mcmc_widgets.graphics.layout import Group, beside
from mcmc_widgets.graphics.marks import Axis, Card, Drawing, Gesture, Key, Mark, Plot, legend_of, xy
from mcmc_widgets.trace.kinds import kind_of
from mcmc_widgets.view.caption import caption_of, question_of
from mcmc_widgets.view.charts.chart import Chart
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.projection import Projection
from mcmc_widgets.view.status import Statistics, Status


class ChartState:
    """One chart of one panel, as it was last drawn."""

    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self.group = Group("", [])
        self.renewed = True
        """Whether it started from a blank card."""
        self.lasting: list[Mark] = []
        self.marks: list[Mark] = []
        self.legend: dict[Key, None] = {}
        """Of all its lasting marks."""
        self.failure: Exception | None = None
        self._key: Hashable = None
        self._layers: list[Layer] = []

    def draw(self, moment: Moment, since: int | None) -> None:
        """A chart may call the user's code. If that fails, the other charts go on."""
        try:
            self._draw(moment, None if self.failure else since)
            self.failure = None
        except Exception as error:
            name = self.chart.name
            blank = Plot(name, ((0, 0), (0, 0), (1, 0), (1, 0)), Axis(0, 1), Axis(0, 1), False)
            self.group = Group(
                self.chart.title, [blank._replace(label=name)], self.chart.height, self.chart.width
            )
            self.failure, self.renewed, self.lasting, self.legend = error, True, [], {}
            self.marks = [Mark(name, "note", xy(0.5, 0.5), text="This chart cannot be drawn.")]

    def _draw(self, moment: Moment, since: int | None) -> None:
        moment = self.chart.projection.seen(moment)
        key = self.chart.key(moment)
        self.renewed, self._key, self.lasting = since is None or key != self._key, key, []
        if since is None or self.renewed:
            self._begin(moment)
            since = 0
        added = (mark for layer in self._layers for mark in layer.added(moment, since))
        self.lasting += [mark for mark in added if len(mark.points)]
        self.legend |= dict.fromkeys(legend_of(self.lasting))
        self.marks = [mark for layer in self._layers for mark in layer.current(moment)]

    def _begin(self, moment: Moment) -> None:
        chart = self.chart
        (main, *others), self._layers = chart.build(moment)
        gestures: tuple[Gesture, ...] = ("click",) if chart.takes_clicks else ()
        gestures += ("drag",) if chart.takes_drags else ()
        plots = [main._replace(label=chart.name), *others]
        plots = [plot._replace(gestures=plot.gestures + gestures) for plot in plots]
        self.group, self.legend = Group(chart.heading, plots, chart.height, chart.width), {}
        self.lasting = [mark for layer in self._layers for mark in layer.backdrop(moment)]


class Panel:
    """With a `title`, it is one of several side by side."""

    def __init__(self, recording: Recording, title: str = "", colour: int = 0) -> None:
        self.recording, self.title, self.colour = recording, title, colour
        self.statistics = Statistics()
        self.plots: list[Plot] = []
        self.chain: int | None = None
        """The one that is picked out from the rest."""
        self._kind = kind_of(recording.trace)
        self._states: list[ChartState] = []
        self._cards: list[Card] = []

    def moment(self, step: int, burn_in: int, *, slow: bool = True) -> Moment:
        trace = self.recording.trace.until(step)
        first, slow = max(burn_in, trace.segment.start), slow or trace.segment.tuning
        return Moment(trace, self._kind, first, slow, self.colour, bool(self.title), self.chain)

    def assessed(self, moment: Moment, status: Status) -> Moment:
        """With what the statistics, which have just given `status`, know of it."""
        latest = self.statistics.latest
        evidence = self._kind.by_chain(latest.evidence) if latest and latest.is_measured else None
        return moment._replace(assessed=evidence, findings=status.findings)

    def draw(
        self, charts: Sequence[Chart], moment: Moment, since: int | None, seconds: float
    ) -> Drawing:
        """What follows the drawing of step `since`, which must be the last made, or a blank sheet.

        Expensive numbers may take `seconds`, and otherwise lag.
        """
        if since is None:
            self._states = [ChartState(chart) for chart in charts]
        axes = charts[0].projection.axes
        states, (status, phrases) = self._states, self.statistics.at(moment, seconds, axes)
        moment = self.assessed(moment, status)
        for state in states:
            state.draw(moment, since)
        renewed = [card for card, state in enumerate(states) if state.renewed]
        fresh = len(renewed) == len(states)
        if renewed:
            cards, plots = beside([state.group for state in states])
            same = cards == self._cards and _names(plots) == _names(self.plots)
            if not (fresh or same):
                return self.draw(charts, moment, None, seconds)
            self._cards, self.plots = cards, plots
        keys = (key for state in states for key in (*state.legend, *legend_of(state.marks)))
        return Drawing(
            self.plots,
            fresh,
            [mark for state in states for mark in state.lasting],
            [mark for state in states for mark in state.marks],
            list(dict.fromkeys(keys)),
            self._words(charts[0].projection, moment, phrases),
            moment.step,
            cards=self._cards,
            renewed=() if fresh else renewed,
        )

    def raise_failure(self) -> None:
        """That of any chart in the last drawing."""
        for state in self._states:
            if state.failure:
                raise state.failure

    def _words(self, projection: Projection, moment: Moment, phrases: list[str]) -> dict[str, str]:
        info = moment.trace.info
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
            "caption": caption_of(moment, projection),
            "question": question_of(moment, projection),
        }


def described(error: BaseException) -> str:
    plain = isinstance(error, RunError) or type(error) is ValueError
    return str(error) if plain else f"{type(error).__name__}: {error}"


def _names(plots: Sequence[Plot]) -> list[str]:
    return [plot.name for plot in plots]
