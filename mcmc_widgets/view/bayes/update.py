"""What the conjugate models share: their interface, and the two cards that they are drawn on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.graphics.layout import Group, beside
from mcmc_widgets.graphics.marks import Axis, Drawing, Mark, Plot, legend_of

Range: TypeAlias = tuple[float, float]
BELIEF, DATA = "belief", "data"
"""The names of the two plots."""
WIDEST = 70
"""The most standard deviations that an axis spans, so that a narrow curve still has a shape."""


@dataclass(frozen=True)
class Update:
    """A prior, and the observations seen so far. Each further field has a slider."""

    seen: Vector

    @property
    def moments(self) -> tuple[float, float]:
        """The posterior's mean and sd."""
        raise NotImplementedError

    def distribution(self) -> Any:
        """The posterior, as a frozen SciPy distribution."""
        raise NotImplementedError

    def ranges(self) -> dict[str, Range]:
        """Of the sliders that begin here."""
        raise NotImplementedError

    def drawing(self, whole: "Update", noise: Vector | None) -> Drawing:
        """Beliefs, and the data beside them, on axes that suit the first state, `whole`.

        `noise` is two standard Normal numbers, which give a draw from the prior and one from the
        posterior.
        """
        raise NotImplementedError

    def belief_limits(self, whole: "Update", limits: Range) -> Range:
        """Return the part of `limits` that shows the first posterior well, and holds this one."""
        (low, high), (mean, sd) = narrowed(limits, *whole.moments), self.moments
        return max(min(low, mean - 4 * sd), limits[0]), min(max(high, mean + 4 * sd), limits[1])


def narrowed(limits: Range, mean: float, sd: float) -> Range:
    """Return the part of `limits` around `mean` that is at most `WIDEST` times `sd` wide."""
    width = min(max(WIDEST * sd, 1e-12 * abs(mean)), limits[1] - limits[0])
    low = max(min(mean - width / 2, limits[1] - width), limits[0])
    return low, low + width


def two_cards(
    across: Sequence[Axis],
    tops: Sequence[float],
    marks: Sequence[Mark],
    words: Mapping[str, str],
    seen: int,
) -> Drawing:
    """`across` and `tops` have the belief's first, and then the data's."""
    box = ((0, 0.6), (0, 0.3), (1, -1), (1, -3.0))
    belief, data = (
        Plot(name, box, axis, Axis(-0.03 * top, top), framed=False)
        for name, axis, top in zip((BELIEF, DATA), across, tops, strict=True)
    )
    groups = [Group(f"Belief about {belief.x.label}", [belief]), Group("The data", [data])]
    cards, plots = beside(groups)
    words = {"title": "Bayes' rule", **words}
    return Drawing(plots, True, [], marks, legend_of(marks), words, seen, cards=cards)
