"""Tabulate the chains of a run, or select some of them."""

import dataclasses
import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.samplers.conditional.blocks import ACCEPTED
from mcmc_widgets.trace.info import FullStep, Line, LineValues
from mcmc_widgets.trace.statistics import estimators
from mcmc_widgets.trace.statistics.analysis import Analysis, once
from mcmc_widgets.trace.statistics.convergence import MIN_DRAWS
from mcmc_widgets.trace.trace import Columns, Divergences, Trace

if TYPE_CHECKING:
    import pandas as pd


def chain_summary(analysis: Analysis) -> "pd.DataFrame":
    """Make a row for each chain. `depth` is a mean. A statistic that was not recorded is NaN."""
    import pandas as pd

    trace, table = analysis.trace, dict(chain_statistics(analysis))
    for name in (name for name in trace.columns if name.startswith(ACCEPTED)):
        # NaN stands for a sweep of a random scan that missed the block.
        table[name] = pd.DataFrame(trace[name][:, analysis.first + 1 :]).mean(axis=1).to_numpy()
    return pd.DataFrame(table, index=pd.RangeIndex(trace.chains, name="chain"))


@once
def chain_statistics(analysis: Analysis) -> Columns:
    """Compute the columns of `chain_summary` that every sampler has."""
    trace, sizes = analysis.trace, np.array(analysis.info.step_sizes)
    steps = _means(analysis, "steps") if "steps" in trace else 1
    return {
        "divergences": np.bincount(analysis.divergences.chain, minlength=trace.chains),
        "acceptance_rate": _means(analysis, "accepted") / steps,
        "step_size": sizes if len(sizes) == trace.chains else _means(analysis, "step_size"),
        "depth": _means(analysis, "depth"),
        "bfmi": bfmi(analysis),
    }


def bfmi(analysis: Analysis) -> Vector:
    """Return each chain's E-BFMI, or NaN if the energy is not recorded."""
    if "energy" not in analysis.trace or analysis.draws.shape[1] < MIN_DRAWS:
        return np.full(analysis.trace.chains, np.nan)
    return estimators.bfmi(np.asarray(analysis.column("energy"), float))


def _means(analysis: Analysis, name: str) -> Vector:
    trace = analysis.trace
    if name not in trace or trace.steps <= analysis.first:
        return np.full(trace.chains, np.nan)
    return np.broadcast_to(trace[name][:, analysis.first + 1 :].mean(axis=1), trace.chains)


def select(trace: Trace, chosen: list[int]) -> Trace:
    """Return a trace of these chains alone, numbered from 0 in the order given.

    Its cost is still that of all the chains, since they were all paid for.
    """
    # What chains in lockstep share is stored once, and stays so.
    columns = {
        name: trace[name][chosen] if len(trace[name]) == trace.chains else trace[name]
        for name in trace.columns
    }
    sizes = trace.info.step_sizes
    sizes = tuple(sizes[chain] for chain in chosen) if len(sizes) == trace.chains else sizes
    metrics = tuple(trace.info.metrics[chain] for chain in chosen if trace.info.metrics)
    renumbered = np.full(trace.chains, -1)
    renumbered[chosen] = np.arange(len(chosen))
    every = trace.divergences()
    kept = Divergences(renumbered[every.chain], every.step, every.values)
    return Trace(
        columns,
        dataclasses.replace(trace.info, step_sizes=sizes, metrics=metrics),
        trace.segments,
        divergences=kept.where(kept.chain >= 0),
        examples=trace.examples,
        source=trace.source and StepsOf(trace, chosen),
    )


class StepsOf:
    """A `StepSource` that gives the steps of some of the chains of another trace."""

    def __init__(self, trace: Trace, chains: Iterable[int]) -> None:
        self._trace, self._chains = trace.until(trace.steps), list(chains)

    def full_step(
        self, step: int, position: Array, proposal: Array, *, replay: bool
    ) -> FullStep | None:
        full = self._trace.full_step(step, replay=replay)
        return full and self._chosen(full)

    def preview(self, start: int, count: int) -> list[FullStep]:
        return [self._chosen(full) for full in self._trace.until(start).preview(count)]

    def listing(self) -> list[Line]:
        return self._trace.source.listing() if self._trace.source else []

    def line_values(self, step: int, position: Array, proposal: Array) -> LineValues | None:
        """Return the values of the lines, which are known only for the original first chain."""
        return self._trace.line_values(step) if self._chains[0] == 0 else None

    def _chosen(self, full: FullStep) -> FullStep:
        return full._replace(steps=tuple(full.steps[chain] for chain in self._chains))


def as_chains(chains: int | Iterable[int], total: int) -> list[int]:
    given = list(chains) if isinstance(chains, Iterable) else [chains]
    if any(isinstance(each, bool | np.bool_) or not hasattr(each, "__index__") for each in given):
        raise TypeError(f"chains must be the chains' numbers, such as [0, 2], not {chains!r}.")
    if not given:
        raise ValueError("chains is empty: keep at least one.")
    for chain in map(operator.index, given):
        if not -total <= chain < total:
            raise ValueError(f"There is no chain {chain}: they are numbered 0 to {total - 1}.")
    chosen = [operator.index(chain) % total for chain in given]
    if len(set(chosen)) < len(chosen):
        raise ValueError(f"chains={chosen} repeats a chain, which would falsify ESS and R-hat.")
    return chosen
