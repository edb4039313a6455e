"""Choose what to show first: the order of the columns, and the two that show a finding."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcmc_widgets.diagnostics.finding import Cause, Finding
from mcmc_widgets.diagnostics.geometry import causes
from mcmc_widgets.diagnostics.geometry.sample import MAX_DRAWS, most_related, sample
from mcmc_widgets.diagnostics.limits import disagreeing
from mcmc_widgets.trace.statistics.analysis import Analysis, pooled
from mcmc_widgets.trace.statistics.convergence import MIN_DRAWS

MIN_SPAN = 10
"""A column wants a log axis only if its greatest draw is this multiple of its least."""
CROWDED = 0.2
"""Half of its draws must also lie within this share of a linear axis."""


def worst_first(analysis: Analysis) -> list[int]:
    """Order all the columns: stuck ones, then ones with a high R-hat, then by rising bulk ESS.

    Columns with no statistics, such as constants, come last.
    """
    sizes = np.nan_to_num(analysis.of_moving["ess_bulk"], nan=np.inf)
    stuck = analysis.convergence.stuck[analysis.moving].any(axis=0)
    order = (np.flatnonzero(stuck), disagreeing(analysis), np.argsort(sizes, kind="stable"))
    return list(dict.fromkeys(np.concatenate(order).tolist()))


def _pair(analysis: Analysis, finding: Finding) -> list[int]:
    """Choose the two columns that show a finding, or without any, the one that mixes worst."""
    columns = [analysis.names.index(name) for name in finding.parameters[:2]]
    columns = columns or worst_first(analysis)[:1]
    if analysis.convergence.draws.shape[1] < MIN_DRAWS:
        return list(dict.fromkeys([*columns, *range(len(analysis.names))[:2]]))[:2]
    if len(columns) == 1:
        related, _ = most_related(analysis, sample(analysis)[columns[0]])
        columns += related[related != columns[0]][:1].tolist()
    return columns


def _wants_log_axis(analysis: Analysis, column: int) -> bool:
    if analysis.convergence.draws.shape[1] < MIN_DRAWS:
        return False
    # Exact answers may reach below zero where a bad run's draws did not.
    if analysis.info.exact and analysis.info.space.value_bounds[column, 0] < 0:
        return False
    draws = analysis.draws[..., [column]]
    low, high, middle = draws.min(), draws.max(), np.median(pooled(draws, MAX_DRAWS))
    is_positive = min(low, analysis.trace["values"][:, analysis.first :, column].min()) > 0
    is_wide = high > MIN_SPAN * low and middle - low < CROWDED * (high - low)
    # A funnel's neck is hard to see on a linear axis, so its scale always gets a log axis.
    is_scale = any(funnel.scale == column for funnel in causes.funnels(analysis))
    return bool(is_positive and np.isfinite(high) and (is_wide or is_scale))


def blamed_first(analysis: Analysis, findings: Sequence[Finding]) -> list[int]:
    """Order all the columns: the first two of each finding, and then as in `worst_first`."""
    blamed = [analysis.names.index(name) for each in findings for name in each.parameters[:2]]
    return list(dict.fromkeys([*blamed, *worst_first(analysis)]))


class Focus(NamedTuple):
    """The axes, chain and words with which a widget shows a finding."""

    axes: tuple[str, ...] = ()
    """The names on the horizontal and vertical axes. If empty, the axes do not change."""
    logs: tuple[str, ...] = ()
    """The names that should have a log axis."""
    chain: int | None = None
    """The chain to highlight."""
    words: str = ""
    """The caption, which says what the picture shows."""
    product: tuple[str, ...] = ()
    """Two scales whose product explains the vertical axis better than either scale alone."""


def focus_on(analysis: Analysis, finding: Finding) -> Focus:
    """Choose the axes that show a finding, and its chain if it blames just one."""
    columns = _pair(analysis, finding)
    with np.errstate(all="ignore"):
        logs = [column for column in columns if _wants_log_axis(analysis, column)]
    lone = len(finding.chains) == 1 < analysis.trace.chains
    return Focus(analysis.named(columns), analysis.named(logs), finding.chains[0] if lone else None)


def explained(focus: Focus, analysis: Analysis, finding: Finding) -> Focus:
    """Add the explanation of the finding's cause, or if it has no shape to show, its message."""
    if finding.cause in (None, "one_chain"):
        return focus._replace(words=finding.message)
    pinned = causes.pinning(analysis) if finding.cause == "pinned" else None
    return focus._replace(
        words=finding.explanation, product=_scales(analysis, pinned) if pinned else ()
    )


def _scales(analysis: Analysis, pinned: Cause) -> tuple[str, ...]:
    """Name the shared scale and the first effect's own scale, if the effects have both."""
    own, effect, shared = (*pinned.columns[:2], pinned.columns[-1])
    return analysis.named([shared, own]) if np.ptp(analysis.variable_of[[effect, shared]]) else ()


def focus_on_column(analysis: Analysis, column: int, findings: Sequence[Finding]) -> Focus:
    """Show a column against its partner in a finding, or its most correlated column."""
    name = analysis.names[column]
    pair = next((each.parameters[:2] for each in findings if name in each.parameters[:2]), ())
    partners = tuple(other for other in pair if other != name)
    return focus_on(analysis, Finding("", "", (name, *partners)))
