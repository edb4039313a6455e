"""Findings about a transition matrix: what stops it from settling on one distribution."""

from collections.abc import Iterator

from mcmc_widgets.base.arrays import Indices
from mcmc_widgets.diagnostics.finding import Severity, Symptom, check
from mcmc_widgets.diagnostics.wording import MAX_LISTED
from mcmc_widgets.model.finite_chain import FiniteChain
from mcmc_widgets.trace.kinds.finite_chain import state_space
from mcmc_widgets.trace.statistics.analysis import Analysis


@check("reducible", Severity.NOTE)
def reducible(analysis: Analysis) -> Iterator[Symptom]:
    chain = state_space(analysis.trace).chain
    closed = chain.closed_classes
    if len(closed[0]) < len(chain.states):
        sets = " or ".join(_listed(chain, own) for own in closed[: MAX_LISTED + 1])
        outcome = (
            "The other states have no stationary mass."
            if len(closed) == 1
            else "It has many stationary distributions. The one shown is reached from this start."
        )
        yield Symptom(f"The chain is reducible: it never leaves {sets}. {outcome}")


@check("periodic", Severity.NOTE)
def periodic(analysis: Analysis) -> Iterator[Symptom]:
    chain = state_space(analysis.trace).chain
    for own, period in zip(chain.closed_classes, chain.periods, strict=True):
        if period > 1:
            where = "" if len(own) == len(chain.states) else f" in {_listed(chain, own)}"
            yield Symptom(
                f"The chain is periodic{where}, with period {period}. The share of time that it "
                "spends in each state converges, but its distribution after n steps keeps cycling."
            )
            return


def _listed(chain: FiniteChain, members: Indices) -> str:
    names = [chain.states[k] for k in members[: MAX_LISTED + 1]]
    names += ["…"] * (len(members) > len(names))
    return names[0] if len(names) == 1 else f"{{{', '.join(names)}}}"
