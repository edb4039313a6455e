"""The sampler's own source, with this step's values beside the lines that set them."""

import itertools
import math
import textwrap
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import number, to_resolution
from mcmc_widgets.graphics.marks import Axis, Mark, Plot, rectangles, xy
from mcmc_widgets.samplers.protocol.step import Step
from mcmc_widgets.trace.info import FullStep, Line, LineValues
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.caption import has_verdicts
from mcmc_widgets.view.charts.chart import Chart
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.projection import Projection

PLOT = "code"
WIDTHS = (60, 76)
"""The letters across a listing. The narrower one has larger letters, but wraps more lines."""
MAX_ROWS = 48
TEST_ROOM, VALUE_ROOM = 6, 16
"""The columns that are set aside for a test's value and a variable's, so the code holds still."""
NARROWER = 0.88
"""The width of a value's characters over that of the code's."""


class CodeChart(Chart):
    name = "code"
    title = "The code, with this step's values"
    draws_step = True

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
        for columns in WIDTHS:
            texts = [rows_of(line, columns - 2, _set_aside(line)) for line in lines]
            if 2 * sum(map(len, texts)) <= columns:  # A letter is twice as high as it is wide.
                break
        if sum(map(len, texts)) > MAX_ROWS:
            kept = int(np.searchsorted(np.cumsum([len(rows) for rows in texts]), MAX_ROWS))
            lines, texts = [*lines[:kept], Line("…", 1)], [*texts[:kept], ["  …"]]
        rows = max(sum(map(len, texts)) + 1, 9)
        self.height, self.width = 0.6 + rows / 7, columns / 45
        box = ((0, 0), (0, -0.7), (1, 0), (1, -0.2))
        # A painter moves down any text that is in the top twentieth of its plot.
        plot = Plot(PLOT, box, Axis(0, columns), Axis(rows - 0.2, -0.3 - 0.05 * rows), framed=False)
        return [plot], [Listing(lines, texts, columns, self.projection)]


def rows_of(line: Line, columns: int, set_aside: int) -> list[str]:
    """Wrap a line, and leave `set_aside` columns free in its first row. A `yield` is cut short."""
    indent = " " * min(2 * line.depth, columns // 3)
    first, *rest = textwrap.wrap(
        line.text,
        columns,
        initial_indent=" " * set_aside + indent,
        subsequent_indent=indent + "    ",
        max_lines=1 if line.text.startswith("yield") else None,
        placeholder=" …",
        break_on_hyphens=False,
    )
    return [first[set_aside:], *rest]


def _set_aside(line: Line) -> int:
    return VALUE_ROOM if line.names else TEST_ROOM if line.branch else 0


class Listing(Layer):
    """The rows of each line, with its value beside the first, and a last row for a remark."""

    def __init__(
        self, lines: Sequence[Line], texts: list[list[str]], columns: int, projection: Projection
    ) -> None:
        self._lines, self._texts, self._columns = lines, texts, columns
        self._projection, self._tops = projection, [0, *itertools.accumulate(map(len, texts))]

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        for line, texts, top in zip(self._lines, self._texts, self._tops, strict=False):
            colour = "muted" if line.text.startswith("yield") else ""
            for row, text in enumerate(texts, top):
                yield Mark(PLOT, "code", xy(0.6, row), colour, text)

    def current(self, moment: Moment) -> Iterator[Mark]:
        trace = moment.trace
        values = trace.line_values(moment.step) if moment.slow and moment.step else None
        if values is None:
            if moment.step:
                lost = "This step could not be repeated to read its values."
                yield self._remark(lost if moment.slow else "Pause to see a step's values.")
            return
        wording = Wording(trace, moment.full, self._projection)
        verdict, answers = (
            self._verdict(values, wording.step) if has_verdicts(trace) else (-1, math.inf)
        )
        if verdict in values:
            top, bottom = self._tops[verdict : verdict + 2]
            yield Mark(PLOT, "highlight", rectangles(0, top - 0.5, self._columns, bottom - 0.5))
        for k, (line, texts, row) in enumerate(
            zip(self._lines, self._texts, self._tops, strict=False)
        ):
            room = int((self._columns - 2 - len(texts[0])) / NARROWER)
            if said := wording.of(line, values.get(k, ()), room):
                role, colour = "answer" if k >= answers else "value", wording.colour(values[k])
                yield Mark(PLOT, role, xy(self._columns - 0.6, row), colour, said)
        if remark := wording.remark():
            yield self._remark(remark)

    def _verdict(self, values: LineValues, step: Step) -> tuple[int, float]:
        """Return the line that decides the step, and the first that gives the decision away."""
        tests = [row for row, line in enumerate(self._lines) if line.branch and row in values]
        if not tests or step.proposal is None:
            return -1, 0
        # A later or a deeper test may be bookkeeping, such as of the best point so far.
        lines = self._lines
        verdict = max(tests, key=lambda row: ("accept" in lines[row].text, -lines[row].depth, row))
        if [type(each) for each in values.get(verdict - 1, ())] in ([bool], [np.bool_]):
            verdict -= 1
        drawn = [
            k for k, own in values.items() if any(step.u == x for x in own if isinstance(x, float))
        ]
        return verdict, min([verdict, *drawn])

    def _remark(self, text: str) -> Mark:
        return Mark(PLOT, "code", xy(0.6, self._tops[-1]), "muted", text)


class Wording:
    """The values of one step, as text and in the colours that they have on the main chart."""

    def __init__(self, trace: Trace, full: FullStep, projection: Projection) -> None:
        self.step, self._coordinates = full.steps[0], full.coordinates
        self._space, self._projection = trace.info.space, projection
        self._start = full.coordinates.from_user(trace["position"][0, -2])
        aligned = bool(self._space.aligned_dim)
        self._is_users = aligned and full.coordinates.is_identity
        self._axes = projection.axes if aligned else list(range(min(self._space.dim, 2)))
        narrowest = min(float(np.ptp(projection.reference.frame(axis))) for axis in projection.axes)
        self._resolution = min(0.01, narrowest / 100) if self._is_users else 0.01

    def of(self, line: Line, values: Sequence[object], room: int) -> str:
        """Return one line's values in up to `room` letters. If some of them are not numbers, or
        do not fit, return the first that does, with its name."""
        texts = [self._said(each) for each in values]
        named = (f"{name} = {text}" for name, text in zip(line.names, texts, strict=False) if text)
        choices = [", ".join(dict.fromkeys(texts)) if all(texts) else "", *named, *texts[:1]]
        return next((each for each in choices if 0 < len(each) <= room), "")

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
        """Return the chart's last line: the point in the user's coordinates, if those differ."""
        if self._is_users:
            return ""
        step = self.step
        name, z = ("x", step.position) if step.proposal is None else ("proposal", step.proposal)
        values = self._space.values(self._coordinates.to_user(z))
        return f"# Mapped coordinates. Your {name} = {self._projection.say(values)}"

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
