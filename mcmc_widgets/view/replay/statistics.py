"""The log-density and the energy on an axis, as if they were parameters."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from mcmc_widgets.model.space import Space
from mcmc_widgets.trace.trace import Column, Trace
from mcmc_widgets.view.kinds import kind_name
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.options import ViewOptions
from mcmc_widgets.view.projection import Projection

STATISTICS = ("log_density", "energy")


def statistics_of(trace: Trace) -> list[str]:
    """Return the statistics that the trace has at every step, and no parameter is named after."""
    if kind_name(trace) != "markov_chain":
        return []
    there = (name for name in STATISTICS if name in trace and name not in trace.names)
    return [name for name in there if np.isfinite(trace[name][:, 1:]).all()]


class StatisticsProjection(Projection):
    """A projection of a trace with only the plotted columns, so that no other is copied."""

    def __init__(self, trace: Trace, names: Sequence[str], of_parameters: Projection) -> None:
        self._trace = _narrowed(trace, names)
        given = of_parameters.options
        options = ViewOptions(
            limits={name: ends for name, ends in given.limits.items() if name in names},
            scales={name: scale for name, scale in given.scales.items() if name in names},
        )
        super().__init__([self._trace], None, options)

    def seen(self, moment: Moment) -> Moment:
        focus = moment.focus and moment.focus._replace(product=())
        return dataclasses.replace(
            moment, trace=self._trace.until(moment.step), focus=focus, trajectory=None
        )


def _narrowed(trace: Trace, names: Sequence[str]) -> Trace:
    """Return a trace of only `names`. A divergence gets the statistics of its step's draw."""
    found, places = trace.divergences(), {name: k for k, name in enumerate(trace.names)}
    columns = [
        trace["values"][..., places[name]] if name in places else _from_row_one(trace[name])
        for name in names
    ]
    diverged = [
        found.values[:, places[name]] if name in places else column[found.chain, found.step]
        for name, column in zip(names, columns, strict=True)
    ]
    whole = trace.info.space.integer_values
    integers = {name: (None, None) for name in names if name in places and whole[places[name]]}
    counted = {name: trace[name] for name in ("accepted", "divergent") if name in trace}
    return Trace(
        counted | {"position": np.stack(columns, axis=-1, dtype=float)},
        dataclasses.replace(trace.info, space=Space(names, integers=integers), target=None),
        trace.segments,
        divergences=found._replace(values=np.stack(diverged, axis=-1, dtype=float)),
    )


def _from_row_one(column: Column) -> Column:
    """Fill row 0, the start, with the statistic of the first step, since it has none."""
    return np.hstack([column[:, 1:2], column[:, 1:]])
