"""Markov chains: a few, which are followed one by one, or a cloud."""

from collections.abc import Sequence

from mcmc_widgets.base.formatting import count, number
from mcmc_widgets.diagnostics import coverage, energy, formula, incidents, mixing
from mcmc_widgets.samplers.protocol.captions import Say
from mcmc_widgets.trace.kinds.kind import Kind
from mcmc_widgets.trace.statistics.analysis import Check
from mcmc_widgets.trace.trace import Trace

MAX_FOLLOWED = 16
"""With more chains than this, only where each one is now is shown."""


class MarkovChain(Kind):
    """Each step is a draw, and depends on the last."""

    layers: tuple[str, ...] = ("draws", "divergences", "histograms", "trail", "move", "position")
    incident_checks = (
        incidents.stopped_early,
        incidents.divergences,
        incidents.bad_values,
        incidents.trajectories,
        incidents.bias,
    )
    mixing_checks: tuple[Check, ...] = (
        mixing.stuck_chains,
        mixing.disagreement,
        mixing.low_ess,
        mixing.short_of_goal,
        energy.low_bfmi,
    )
    density_checks = (coverage.drift, coverage.missed_modes)
    formula_checks = (formula.ignored_parameters, formula.exact_zeros, formula.rough_density)
    known_checks = (formula.known_roughness,)
    measures = ("ess_bulk", "r_hat", "ess_tail")

    def for_chains(self, chains: int) -> Kind:
        return Cloud() if chains > MAX_FOLLOWED else self


class Cloud(MarkovChain):
    """So many chains that together they show the distribution at each step."""

    layers = ("divergences", "histograms_now", "cloud")

    def axis_phrases(self, trace: Trace, axes: Sequence[int]) -> list[str]:
        """How wide the cloud is, beside how wide it should be."""
        exact, now = trace.info.exact, trace["values"][:, -1]
        return [
            f"sd of {trace.names[axis]} {number(now[:, axis].std(), 3)}"
            + (f" (exact {number(exact.sd[axis], 3)})" if exact else "")
            for axis in axes
        ]

    def caption(self, trace: Trace, say: Say) -> str:
        return (
            f"Each dot is one of {trace.chains:,} chains, after {count(trace.steps, 'step')}. "
            "The histograms are across chains, at this moment."
        )
