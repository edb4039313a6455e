"""The kinds of sampler, under the names by which a sampler declares one."""

from mcmc_widgets.base.arguments import suggestion
from mcmc_widgets.trace.kinds.candidates import Candidates
from mcmc_widgets.trace.kinds.ensemble import Ensemble
from mcmc_widgets.trace.kinds.finite_chain import StateWalk
from mcmc_widgets.trace.kinds.kind import Independent, Kind, Optimiser
from mcmc_widgets.trace.kinds.particles import Approximation, Particles
from mcmc_widgets.trace.kinds.weighted import Weighted
from mcmc_widgets.trace.trace import Trace

KINDS: dict[str, Kind] = {
    "markov_chain": Kind(),
    "candidates": Candidates(),
    "optimiser": Optimiser(),
    "finite_chain": StateWalk(),
    "ensemble": Ensemble(),
    "independent": Independent(),
    "weighted": Weighted(),
    "particles": Particles(),
    "approximation": Approximation(),
}


def kind_named(name: str) -> Kind:
    if name not in KINDS:
        raise ValueError(f"{name!r} is not a kind of sampler. {suggestion(name, KINDS)}")
    return KINDS[name]


def kind_of(trace: Trace) -> Kind:
    return kind_named(trace.info.declaration.kind)
