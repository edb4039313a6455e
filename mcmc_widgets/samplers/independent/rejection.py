"""Rejection by simulation, which needs no likelihood."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.errors import SettingError
from mcmc_widgets.base.formatting import number
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.protocol.captions import Say, note
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.settings import Range, SettingValues
from mcmc_widgets.samplers.protocol.step import Step


@declare(strict=True, kind="candidates", integers="moved", needs=lambda target: _needs(target))
def rejection(
    target: Model,
    x: Vector,
    rng: Generator,
    *,
    tolerance: Annotated[float, Range(0, 1, least=0)] = 0.0,
    summary: Callable[[Any], Any] | None = None,
) -> Iterator[Step]:
    """Draw from the prior, simulate data, and keep the draw if they match the real data.

    Rubin (1984); with a tolerance, approximate Bayesian computation (Pritchard et al. 1999).
    What must match is `summary(data)`. By default that is the mean if there is a tolerance, and
    otherwise the data themselves, in any order, since the rows are exchangeable.

    Examples
    --------
    >>> coin = mw.Target.from_data(
    ...     lambda p: 0.0, lambda p, heads: stats.bernoulli.logpmf(heads, p[0]), [1] * 7 + [0] * 3,
    ...     start=0.5, bounds={"x": (0, 1)},
    ...     sample_prior=lambda rng: rng.random(), simulate=lambda p, rng: rng.random(10) < p[0],
    ... )
    >>> round(mw.sample(coin, rejection, seed=1, progress=False).acceptance_rate, 2)
    0.09
    """
    model = target.data_model
    assert model is not None
    assert model.sample_prior is not None
    assert model.simulate is not None
    summarise = summary or (_mean if tolerance else _in_order)
    observed = np.asarray(summarise(model.rows), float)
    while True:
        candidate = np.array(model.sample_prior(rng), float).reshape(x.shape)
        simulated = np.asarray(summarise(model.simulate(candidate.copy(), rng)), float)
        target.counts.densities += 1  # A simulation stands in for the likelihood.
        if simulated.size != observed.size:
            raise SettingError("simulate must give a whole data set, in the shape of the real one.")
        difference = simulated.ravel() - observed.ravel()
        miss = float(difference.dot(difference)) ** 0.5
        accepted = miss <= tolerance
        if accepted:
            x = candidate
        yield Step(
            x, proposal=candidate, accepted=accepted, accept_prob=accepted, notes={"miss": miss}
        )


def _table(data: Any) -> Any:
    """Return any form of data as an array of the shape `(rows, columns)`."""
    if isinstance(data, dict | tuple):
        return np.column_stack(list(data.values()) if isinstance(data, dict) else data)
    array = np.array(data, float, ndmin=1)
    return array.reshape(len(array), -1)


def _mean(data: Any) -> Any:
    table = _table(data)
    return np.add.reduce(table) / len(table)


def _in_order(data: Any) -> Any:
    table = _table(data)
    return table[np.lexsort(table.T)]


def _needs(target: Model) -> str:
    model = target.data_model
    if model and model.sample_prior and model.simulate:
        return ""
    return "rejection needs Target.from_data(..., sample_prior=..., simulate=...)."


def _bias(settings: SettingValues) -> str:
    if settings["tolerance"] == 0:
        return ""
    return (
        "With a tolerance, the draws are from a wider distribution than the posterior. Lower it, "
        "and check that the summary holds all that the data say."
    )


ADVICE = (
    "Simulated data hardly ever match: continuous data never do exactly. Raise tolerance, or "
    "match a summary of the data with summary=."
)


@caption_of(rejection, bias=_bias, when_none_kept=ADVICE)
def caption(step: Step, say: Say) -> str:
    miss = note(step, "miss")
    result = f"differ from the real data by {number(miss)}" if miss else "match the real data"
    return (
        f"Drew {say(step.proposal)} from the prior. Data simulated with it {result}, so it is "
        f"{'kept' if step.accepted else 'thrown away'}."
    )
