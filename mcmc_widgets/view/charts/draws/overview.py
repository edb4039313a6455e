"""The whole run as a table: a row a variable, worst first, and a row a chain. A click shows one."""

import math
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

import numpy as np

from mcmc_widgets.base.arrays import Indices
from mcmc_widgets.base.formatting import number
from mcmc_widgets.base.names import variables_in
from mcmc_widgets.diagnostics.energy import MIN_BFMI
from mcmc_widgets.diagnostics.finding import Finding
from mcmc_widgets.diagnostics.focus import Focus, blamed_first, focus_on_column
from mcmc_widgets.diagnostics.limits import disagreeing, ess_limit, low_ess_columns
from mcmc_widgets.diagnostics.wording import r_hat_text
from mcmc_widgets.graphics.marks import Axis, Mark, Plot, rectangles, xy
from mcmc_widgets.graphics.style import series
from mcmc_widgets.trace.chains import chain_statistics
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.charts.chart import Chart
from mcmc_widgets.view.kinds import has_chains, word_for_rate
from mcmc_widgets.view.layers.layer import CachedLayer, Layer
from mcmc_widgets.view.moment import Moment

PLOT = "overview"
MAX_VARIABLE_ROWS, MAX_CHAIN_ROWS = 7, 6
"""More variables than this have several pages. Of more chains, the worst are listed."""
MAX_LETTERS = 21
SELDOM = 0.05
"""A chain that accepts less than this share of its steps has all but stopped."""
ESS_BAR, DIVERGENCE_BAR = (0.42, 0.68), (0.2, 0.4)
"""The start and the farthest end of each kind of bar, in shares of a row."""
ESS_AT, R_HAT_AT, DIVERGENCES_AT = 0.85, 0.99, 0.5
CHAIN_COLUMNS = {
    "acceptance_rate": ("", 0.68),
    "step_size": ("step size", 0.85),
    "bfmi": ("E-BFMI", 0.99),
}


class OverviewChart(Chart):
    name = "overview"
    title = "Every variable and chain, worst first"
    height, width = 2.1, 1.2
    follows_axes = False
    gestures = ("click",)
    _page = 0

    @classmethod
    def unsuited(cls, trace: Trace) -> str:
        if has_chains(trace):
            return ""
        return f"It is about Markov chains, which {trace.info.sampler} does not make."

    def key(self, moment: Moment) -> Hashable:
        return self.projection.version, self._page

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        table = self._table(moment)
        # A painter moves down any text that is in the top twentieth of its plot.
        up = Axis(-table.rows, 0.04 * table.rows)
        box = ((0, 0.4), (0, -0.5), (1, -0.4), (1, -0.4))
        return [Plot(PLOT, box, Axis(0, 1), up, framed=False)], [table]

    def picked(self, moment: Moment, x: float, y: float) -> Focus | None:
        table, row = self._table(moment), math.floor(-y)
        if moment.assessed is None:
            return None
        if row == table.page_row:
            self._page = (self._page + 1) % -(-self._variables // table.variable_rows)
        elif 1 <= row <= len(variables := table.variables(moment.assessed, moment.findings)):
            return focus_on_column(moment.assessed, variables[row - 1], moment.findings)
        elif 1 <= (place := row - table.chains_row) <= len(chains := table.chains(moment)):
            return Focus(chain=None if chains[place - 1] == moment.chain else chains[place - 1])
        return None

    @cached_property
    def _variables(self) -> int:
        return len(variables_in(self.projection.names, self.projection.space.variables))

    def _table(self, moment: Moment) -> "Table":
        return Table(self._variables, moment.trace.chains, self._page, self.projection.axes)


class Table(CachedLayer):
    """A table of variables and of chains. Row `k` lies between the heights `-k` and `-k - 1`."""

    def __init__(self, variables: int, chains: int, page: int, axes: list[int]) -> None:
        paged = variables > MAX_VARIABLE_ROWS
        self.variable_rows = MAX_VARIABLE_ROWS - 1 if paged else variables
        self.page_row = MAX_VARIABLE_ROWS if paged else None
        self.chains_row = 1 + min(variables, MAX_VARIABLE_ROWS)
        self.rows = self.chains_row + 1 + min(chains, MAX_CHAIN_ROWS)
        self._total, self._first, self._axes = variables, page * self.variable_rows, axes

    def variables(self, analysis: Analysis, findings: Sequence[Finding]) -> list[int]:
        """Return the worst column of each variable on this page."""
        order = np.array(blamed_first(analysis, findings))
        firsts = np.sort(np.unique(analysis.variable_of[order], return_index=True)[1])
        return list(order[firsts[self._first : self._first + self.variable_rows]].tolist())

    def chains(self, moment: Moment) -> list[int]:
        """Return all the chains if they fit, or else those that are blamed or diverge most."""
        if moment.trace.chains <= MAX_CHAIN_ROWS:
            return list(range(moment.trace.chains))
        blamed = [chain for finding in moment.findings for chain in finding.chains]
        others = np.argsort(-_divergences(moment), kind="stable").tolist()
        return list(dict.fromkeys([*blamed, *others]))[:MAX_CHAIN_ROWS]

    def key(self, moment: Moment) -> object:
        blamed = [(each.code, each.parameters, each.chains) for each in moment.findings]
        return moment.assessed, blamed, moment.chain, _divergences(moment).tolist()

    def marks(self, moment: Moment) -> Iterator[Mark]:
        if moment.assessed is None:
            yield Mark(PLOT, "note", xy(0.5, -self.rows / 2), text="Nothing is measured yet.")
            return
        yield from self._variable_marks(moment, moment.assessed)
        yield from self._chain_marks(moment)

    def _variable_marks(self, moment: Moment, analysis: Analysis) -> Iterator[Mark]:
        """Yield a row for each variable, with the least ESS and greatest R-hat of its entries."""
        rows, enough = self.variables(analysis, moment.findings), ess_limit(analysis)
        bulk, tail, r_hats = (analysis.of_moving[k] for k in ("ess_bulk", "ess_tail", "r_hat"))
        most, places = np.nanmax(np.append(bulk[rows], enough)), analysis.variable_of
        title = "variable" if len(analysis.moving) == moment.trace.chains else "moving chains only"
        yield from _headings(0, title, {ESS_AT: "ESS", R_HAT_AT: "R-hat"})
        for k, place in enumerate(places[rows], 1):
            (variable, columns), own = analysis.variables[place], places == place
            size = f" ({columns.size:,})" if variable.shape else ""
            label = _shortened(variable.name, MAX_LETTERS - len(size)) + size
            ess, r_hat = np.fmin.reduce(bulk[own]), np.fmax.reduce(r_hats[own])
            is_low = place in places[low_ess_columns(analysis)]
            ess, kind = (
                (np.fmin.reduce(tail[own]), "tail ") if is_low and ess >= enough else (ess, "")
            )
            yield from _named(k, label, place in places[self._axes])
            yield _bar(k, ESS_BAR, ess / most, "red" if is_low else "deep")
            yield _figure(k, ESS_AT, ess, f"{kind}{ess:,.0f}", is_low)
            yield _figure(
                k, R_HAT_AT, r_hat, r_hat_text(r_hat), place in places[disagreeing(analysis)]
            )
        limit = ESS_BAR[0] + (ESS_BAR[1] - ESS_BAR[0]) * enough / most
        yield Mark(PLOT, "window", xy(limit, [-1, -1 - len(rows)]), "ink")
        yield Mark(PLOT, "row name", xy(ESS_BAR[0], -0.5), "muted", f"ESS needs {enough:,}")
        if self.page_row is not None:
            left = self._total - self._first - len(rows)
            words = f"{left:,} more…" if left else "back to the worst…"
            yield Mark(PLOT, "row name", xy(0.01, -self.page_row - 0.5), "blue", words)

    def _chain_marks(self, moment: Moment) -> Iterator[Mark]:
        assert moment.assessed is not None
        table, counts = chain_statistics(moment.assessed), _divergences(moment)
        chains, total = self.chains(moment), moment.trace.chains
        known = [name for name in CHAIN_COLUMNS if np.isfinite(table[name]).any()]
        can_diverge = counts.any() or "energy" in moment.trace
        word = word_for_rate(moment.assessed)
        headings = {CHAIN_COLUMNS[name][1]: CHAIN_COLUMNS[name][0] or word for name in known}
        headings |= {DIVERGENCES_AT: "divergences"} if can_diverge else {}
        yield Mark(PLOT, "mesh", xy([0, 1], -self.chains_row))
        title = "chain" if len(chains) == total else f"{len(chains)} of {total:,}"
        yield from _headings(self.chains_row, title, headings)
        for k, chain in enumerate(chains, self.chains_row + 1):
            yield from _named(
                k, f"chain {chain}", chain == moment.chain, series(moment.colour + chain)
            )
            if can_diverge:
                yield _bar(k, DIVERGENCE_BAR, counts[chain] / max(counts.max(), 1), "violet")
                yield _figure(k, DIVERGENCES_AT, 0, f"{counts[chain]:,}", counts[chain] > 0)
            for name in known:
                value = float(table[name][chain])
                yield _figure(k, CHAIN_COLUMNS[name][1], value, *_worded(name, value))


def _worded(name: str, value: float) -> tuple[str, bool]:
    """Return a chain's statistic as text, and whether it shows a problem."""
    if math.isnan(value):
        return "", False
    if name == "acceptance_rate":
        return f"{value:.0%}", value < SELDOM
    return number(value), name == "bfmi" and value < MIN_BFMI


def _divergences(moment: Moment) -> Indices:
    chains = moment.trace.divergences(moment.first).chain
    return np.bincount(chains, minlength=moment.trace.chains)


def _shortened(name: str, letters: int) -> str:
    """Shorten a name in the middle, since names often differ only at the end."""
    return name if len(name) <= letters else f"{name[: letters - 7]}…{name[-6:]}"


def _headings(row: int, name: str, others: dict[float, str]) -> Iterator[Mark]:
    yield Mark(PLOT, "row name", xy(0.01, -row - 0.5), "muted", name)
    for x, text in others.items():
        yield Mark(PLOT, "row figure", xy(x, -row - 0.5), "muted", text)


def _named(row: int, name: str, is_shown: bool, colour: str = "") -> Iterator[Mark]:
    if is_shown:
        yield Mark(PLOT, "highlight", rectangles(0, -row - 1, 1, -row), "muted")
    yield Mark(PLOT, "row name", xy(0.01, -row - 0.5), colour, name)


def _bar(row: int, ends: tuple[float, float], share: float, colour: str) -> Mark:
    right = ends[0] + (ends[1] - ends[0]) * np.nan_to_num(share)
    return Mark(PLOT, "bar", rectangles(ends[0], -row - 0.78, right, -row - 0.22), colour)


def _figure(row: int, x: float, value: float, text: str, is_fault: bool) -> Mark:
    text = "–" if math.isnan(value) else text
    return Mark(PLOT, "row figure", xy(x, -row - 0.5), "red" if is_fault else "", text)
