"""The phrases that findings share: lists of columns and chains, figures and advice."""

import math
from collections.abc import Iterable, Sequence

from mcmc_widgets.base.formatting import digits_apart
from mcmc_widgets.diagnostics.limits import ess_limit
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.statistics.convergence import MAX_R_HAT, MIN_ESS

MAX_LISTED = 3
"""The most variables, or entries of one variable, that a sentence names. The rest are counted."""


def grouped(analysis: Analysis, columns: Iterable[int]) -> str:
    """List columns in the order given, as in "tau and alpha (12 of 85 counties)"."""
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
    """Return the plural of the name of an axis, or "entries" if it is not a plain word."""
    if not (noun.isascii() and noun.isalpha()) or len(noun) < 3:
        return "entries"
    if noun.endswith(("ss", "x", "ch", "sh")):
        return f"{noun}es"
    if noun.endswith("y") and noun[-2] not in "aeiou":
        return f"{noun[:-1]}ies"
    return noun if noun.endswith("s") else f"{noun}s"


def either(*remedies: str) -> str:
    """Write a sentence that offers the remedies. Empty ones are left out."""
    *others, last = filter(None, remedies)
    words = f"{', '.join(others)}, or {last}" if others else last
    return f"{words[0].upper()}{words[1:]}."


def r_hat_text(r_hat: float) -> str:
    """Write an R-hat with enough digits to show on which side of the limit it is."""
    if r_hat > 99:
        return "over 99"
    return f"{r_hat:.{2 if r_hat > 2 else digits_apart(r_hat, MAX_R_HAT, least=3) - 1}f}"


def run_longer(analysis: Analysis, ess: float = math.inf) -> str:
    """Advise a longer run. Where it can, give the call that should bring `ess` past its limit."""
    if analysis.info.warm_up_cut_at is not None:  # More draws would be as badly tuned as these.
        return "sample again with more seconds"
    if not analysis.info.extendable:
        return "run longer"
    # A step of an ensemble makes many draws.
    length = min(analysis.draws.shape[1], analysis.trace.steps - analysis.first)
    wanted = max(analysis.info.wanted_ess or 0, ess_limit(analysis))
    more = max(length * max(1.3 * wanted / ess - 1, 1), MIN_ESS)
    return f"run longer, with run = run.extend({float(f'{more:.1g}'):.0f})"
