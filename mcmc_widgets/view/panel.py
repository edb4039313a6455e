"""One run's charts on one sheet, at any step."""

from collections.abc import Hashable, Sequence

from mcmc_widgets.engine.live.recording import Recording
from mcmc_widgets.graphics.layout import stacked
from mcmc_widgets.graphics.marks import Drawing, Key, Mark, Plot, legend_of
from mcmc_widgets.results.kinds import kind_of
from mcmc_widgets.view.caption import caption_of
from mcmc_widgets.view.charts.chart import Chart
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.projection import Projection
from mcmc_widgets.view.status import Statistics


class Panel:
    """With a `title`, it is one of several side by side."""

    def __init__(self, recording: Recording, title: str = "", colour: int = 0) -> None:
        self.recording, self.title, self.colour = recording, title, colour
        self.statistics = Statistics()
        self._kind = kind_of(recording.trace)
        self._keys: list[Hashable] = []
        self._plots: list[Plot] = []
        self._layers: list[Layer] = []
        self._legend: dict[Key, None] = {}

    def moment(self, step: int, burn_in: int, *, slow: bool = True) -> Moment:
        trace = self.recording.trace.until(step)
        first, slow = max(burn_in, trace.segment.start), slow or trace.segment.tuning
        return Moment(trace, self._kind, first, slow, self.colour, compact=bool(self.title))

    def draw(
        self, charts: Sequence[Chart], moment: Moment, since: int | None, seconds: float
    ) -> Drawing:
        """What follows the drawing of step `since`, which must be the last made, or a blank sheet.

        Expensive numbers may take `seconds`, and otherwise lag.
        """
        keys = [chart.key(moment) for chart in charts]
        fresh = since is None or keys != self._keys
        lasting = self._begin(charts, moment) if fresh else []
        self._keys, since = keys, 0 if fresh or since is None else since
        lasting += [
            m for layer in self._layers for m in layer.added(moment, since) if len(m.points)
        ]
        self._legend |= dict.fromkeys(legend_of(lasting))
        marks = [mark for layer in self._layers for mark in layer.current(moment)]
        legend = list(self._legend | dict.fromkeys(legend_of(marks)))
        words = self._words(charts[0].projection, moment, seconds)
        return Drawing(self._plots, fresh, lasting, marks, legend, words, moment.step)

    def _begin(self, charts: Sequence[Chart], moment: Moment) -> list[Mark]:
        groups, self._layers, self._legend = [], [], {}
        for chart in charts:
            (main, *others), layers = chart.build(moment)
            groups.append([main._replace(label=chart.name), *others])
            self._layers += layers
        self._plots = stacked(groups, [chart.height for chart in charts])
        return [mark for layer in self._layers for mark in layer.backdrop(moment)]

    def _words(self, projection: Projection, moment: Moment, seconds: float) -> dict[str, str]:
        status, phrases = self.statistics.at(moment, seconds)
        phrases += moment.kind.axis_phrases(moment.trace, projection.axes)
        if self.title:
            densities, gradients = moment.trace.cost(moment.step)
            phrases += [f"densities {densities:,.0f}", f"gradients {gradients:,.0f}"]
        return {
            "title": self.title,
            "status": " · ".join(phrases),
            "finding": "\n".join(finding.message for finding in status.findings),
            "caption": caption_of(moment, projection),
        }
