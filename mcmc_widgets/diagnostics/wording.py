"""Columns in words, grouped by variable."""

import math
from collections.abc import Iterable, Sequence

from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.statistics.convergence import MIN_ESS

MAX_LISTED = 3
"""Variables in one sentence, or entries of one variable, before the rest are only counted."""


def grouped(analysis: Analysis, columns: Iterable[int]) -> str:
    """As in "tau, beta (85 counties) and alpha (12 of 85 counties)", in the order given."""
    groups: dict[int, list[int]] = {}
    for column in dict.fromkeys(columns):
        groups.setdefault(int(analysis.variable_of[column]), []).append(column)
    shown = list(groups.values())[: MAX_LISTED + (len(groups) == MAX_LISTED + 1)]
    phrases = [phrase for group in shown for phrase in _phrases(analysis, group)]
    more = len(groups) - len(shown)
    return listed([*phrases, f"{more:,} more variables"] if more else phrases)


def variable_name(analysis: Analysis, column: int) -> str:
    place: int = analysis.variable_of[column]
    return analysis.variables[place].variable.name


def listed(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def chains_in_words(chains: Sequence[int]) -> str:
    if len(chains) > 2 * MAX_LISTED:
        return f"{len(chains):,} chains"
    return f"chain{'s' if len(chains) > 1 else ''} {listed([str(chain) for chain in chains])}"


def _phrases(analysis: Analysis, group: list[int]) -> list[str]:
    variable, columns = analysis.variables[analysis.variable_of[group[0]]]
    whole = len(group) == columns.size
    if len(group) < MAX_LISTED or (len(group) == MAX_LISTED and not whole):
        return list(analysis.named(sorted(group)))
    named = len(variable.dims) == 1 and variable.has_named_axes
    noun = _plural(variable.dims[0]) if named else "entries"
    return [f"{variable.name} ({'' if whole else f'{len(group):,} of '}{columns.size:,} {noun})"]


def _plural(noun: str) -> str:
    """Of the name of an axis. One that is no plain word is not guessed at."""
    if not (noun.isascii() and noun.isalpha()) or len(noun) < 3:
        return "entries"
    if noun.endswith(("ss", "x", "ch", "sh")):
        return f"{noun}es"
    if noun.endswith("y") and noun[-2] not in "aeiou":
        return f"{noun[:-1]}ies"
    return noun if noun.endswith("s") else f"{noun}s"


def run_longer(analysis: Analysis, ess: float = math.inf) -> str:
    """That advice, with the call where there is one: enough to bring `ess` past its limit."""
    chains, length, _ = analysis.draws.shape
    if not analysis.info.extendable:
        return "run longer"
    length = min(length, analysis.trace.steps - analysis.first)  # A step may make many draws.
    wanted = max(analysis.info.wanted_ess or 0, MIN_ESS * chains)
    more = max(length * max(1.3 * wanted / ess - 1, 1), MIN_ESS)
    return f"run longer, with run = run.extend({float(f'{more:.1g}'):.0f})"
