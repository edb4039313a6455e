"""The sampler's own source, with this step's values beside the lines that set them."""

import itertools
import math
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import number, to_resolution
from mcmc_widgets.graphics.marks import Axis, Mark, Plot, xy
from mcmc_widgets.graphics.style import LISTING
from mcmc_widgets.trace.info import FullStep, Line, LineValues
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.caption import step_in_full
from mcmc_widgets.view.charts.chart import Chart
from mcmc_widgets.view.charts.wrapping import rows_of
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.projection import Projection

COLUMNS, ROWS = LISTING
MAX_ROWS = 48
SHORT, MEDIUM, LONG = 7, 18, 26
"""Lengths of a value. Room is set aside for a test's or a variable's, so the code holds still."""
NARROWER = 0.88
"""The width of a value's characters over that of the code's."""
MARGIN = 0.3
"""In rows, above and below the listing."""


class CodeChart(Chart):
    name = "code"
    title = "The code, with this step's values"
    height = 2.6
    width = 1.7

    @classmethod
    def unsuited(cls, trace: Trace) -> str:
        if trace.source is None:
            return "A finished run keeps only its draws. Use explore(target, sampler)."
        return "" if trace.source.listing() else f"The source of {trace.info.sampler} is not found."

    def key(self, moment: Moment) -> Hashable:
        return self.projection.version

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        assert moment.trace.source is not None
        lines = moment.trace.source.listing()
        texts = [rows_of(line, COLUMNS - 2, _set_aside(line)) for line in lines]
        if sum(map(len, texts)) > MAX_ROWS:
            kept = int(np.searchsorted(np.cumsum([len(rows) for rows in texts]), MAX_ROWS))
            lines, texts = [*lines[:kept], Line("…", 1)], [*texts[:kept], ["  …"]]
        count = sum(map(len, texts))
        plots = _plots(max(count + 1, 9))
        self.height = CodeChart.height * max(count / ROWS, 1)
        return plots, [Listing(lines, texts, plots, self.projection)]


def _set_aside(line: Line) -> int:
    """The columns for its value."""
    longest = MEDIUM if line.names else SHORT if line.branch else 0
    return math.ceil(NARROWER * longest)


def _plots(rows: int) -> list[Plot]:
    """Each counts rows downwards. Text is sized to fit `ROWS` in a plot, so more need several."""
    tall = min(rows, ROWS)
    whole = rows + 2 * MARGIN
    tops = [min(top, rows - tall) for top in range(0, rows, tall)]
    return [
        Plot(
            f"code from {top}",
            ((0, 0), (top / whole, -0.2), (1, 0), ((top + tall + 2 * MARGIN) / whole, -0.2)),
            Axis(0, 1),
            Axis(top + tall - 0.5 + MARGIN, top - 0.5 - MARGIN),
            framed=False,
        )
        for top in tops
    ]


class Listing(Layer):
    """The rows of each line, with its value beside the first, and a last row for a remark."""

    def __init__(
        self,
        lines: Sequence[Line],
        texts: Sequence[list[str]],
        plots: Sequence[Plot],
        projection: Projection,
    ) -> None:
        self._lines, self._texts, self._plots, self._projection = lines, texts, plots, projection
        self._tops = [0, *itertools.accumulate(map(len, texts))]

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        for line, texts, top in zip(self._lines, self._texts, self._tops, strict=False):
            colour = "muted" if line.text.startswith("yield") else ""
            for row, text in enumerate(texts, top):
                yield Mark(self._plot(row), "code", xy(0.01, row), colour, text)

    def current(self, moment: Moment) -> Iterator[Mark]:
        trace = moment.trace
        values = trace.line_values(moment.step) if moment.slow and moment.step else None
        if values is None:
            if moment.step:
                lost = "This step could not be repeated to read its values."
                yield self._remark(lost if moment.slow else "Pause to see a step's values.")
            return
        wording = Wording(trace, step_in_full(trace), self._projection)
        verdict, answers = self._verdict(values, wording)
        if verdict < len(self._lines) and verdict in values:
            for row in range(*self._tops[verdict : verdict + 2]):
                corners = xy([0, 1, 1, 0], row + np.array([-0.5, -0.5, 0.5, 0.5]))
                yield Mark(self._plot(row), "highlight", corners)
        for k, (texts, row) in enumerate(zip(self._texts, self._tops, strict=False)):
            if said := wording.of(values.get(k, ())):
                room = max(int((COLUMNS - 2 - len(texts[0])) / NARROWER), SHORT)
                role, colour = "answer" if k >= answers else "value", wording.colour(values[k])
                yield Mark(self._plot(row), role, xy(0.99, row), colour, _shortened(said, room))
        if remark := wording.remark():
            yield self._remark(remark)

    def _verdict(self, values: LineValues, wording: "Wording") -> tuple[int, int]:
        """The line that decides the step, and the first that would give the decision away."""
        tests = [row for row, line in enumerate(self._lines) if line.branch and line.depth == 1]
        if not tests or wording.step.proposal is None:
            return len(self._lines), len(self._lines)
        # A later test may be bookkeeping, such as of the best point so far.
        verdict = max(tests, key=lambda row: ("accept" in self._lines[row].text, row))
        if [type(each) for each in values.get(verdict - 1, ())] in ([bool], [np.bool_]):
            verdict -= 1
        drawn = [row for row, own in values.items() if _equal(own, wording.step.u)]
        return verdict, min([verdict, *drawn])

    def _remark(self, text: str) -> Mark:
        row = self._tops[-1]
        return Mark(self._plot(row), "code", xy(0.01, row), "muted", _shortened(text, COLUMNS - 2))

    def _plot(self, row: int) -> str:
        return self._plots[row // ROWS].name


class Wording:
    """The values of one step, as text and in the colours that they have on the main chart."""

    def __init__(self, trace: Trace, full: FullStep, projection: Projection) -> None:
        self.step, self._coordinates = full.steps[0], full.coordinates
        self._space, self._projection = trace.info.space, projection
        self._start = full.coordinates.from_user(trace["position"][0, -2])
        aligned = bool(self._space.aligned_dim)
        self._is_users = aligned and full.coordinates.is_identity
        self._axes = projection.axes if aligned else list(range(min(self._space.dim, 2)))
        narrowest = float(np.diff(projection.reference.limits[projection.axes]).min())
        self._resolution = min(0.01, narrowest / 100) if self._is_users else 0.01

    def of(self, values: Sequence[object]) -> str:
        """Those of one line: as many as fit, and as far as they are numbers."""
        said = list(dict.fromkeys(self._said(each) or "…" for each in values))
        if said in ([], ["…"]):
            return ""
        whole = ", ".join(said)
        fits = len(whole) <= MEDIUM or len(said) == 1
        return _shortened(whole if fits else f"{said[0]}, …", LONG)

    def colour(self, values: Sequence[object]) -> str:
        step, value = self.step, values[0]
        if len(values) > 1 or not isinstance(value, np.ndarray) or step.proposal is None:
            return ""
        if step.drift is not None and np.array_equal(value, step.drift):
            return "green"
        noise = step.proposal - self._start - (0 if step.drift is None else step.drift)
        is_noise = value.shape == noise.shape and np.allclose(value, noise, atol=0)
        return "orange" if is_noise or np.array_equal(value, step.proposal) else ""

    def remark(self) -> str:
        """Where the sampler does not move in the user's coordinates, how to read its points."""
        if self._is_users:
            return ""
        step = self.step
        name, z = ("x", step.position) if step.proposal is None else ("proposal", step.proposal)
        values = self._space.values(self._coordinates.to_user(z))
        return f"# Mapped coordinates. In yours, {name} = {self._projection.say(values)}"

    def _said(self, value: object) -> str:
        if isinstance(value, bool | np.bool_):
            return str(value)
        if isinstance(value, int | np.integer):
            return f"{value:,}".replace("-", "−")
        if isinstance(value, float | np.floating):
            return self._number(float(value))
        if isinstance(value, np.ndarray) and value.ndim <= 1 and value.dtype.kind in "fiu":
            return self._vector(np.atleast_1d(value))
        position = getattr(value, "position", None)
        return f"at {self._vector(position)}" if isinstance(position, np.ndarray) else ""

    def _vector(self, vector: Vector) -> str:
        shown = vector[self._axes] if vector.size == self._space.dim else vector[:2]
        parts = [self._number(float(each)) for each in shown]
        if vector.size == 1:
            return parts[0]
        return f"({', '.join(parts)}{', …' if vector.size > shown.size else ''})"

    def _number(self, value: float) -> str:
        if math.isfinite(value) and abs(value) < self._resolution:
            return number(value)
        return to_resolution(value, self._resolution)


def _equal(values: Sequence[object], wanted: float) -> bool:
    return len(values) == 1 and isinstance(values[0], float) and values[0] == wanted


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"
