"""Import a run of emcee."""

from collections.abc import Mapping, Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags
from mcmc_widgets.trace.interchange.imported import Import
from mcmc_widgets.trace.trace import Trace


@runtime_checkable
class EmceeSampler(Protocol):
    """An `EnsembleSampler`, or one of its backends."""

    @property
    def iteration(self) -> int: ...

    def get_chain(self) -> Array:
        """Return the positions, with the shape `(step, walker, dim)`."""

    def get_log_prob(self) -> Array:
        """Return the log-densities, with the shape `(step, walker)`."""


def from_emcee(sampler: object, names: Sequence[str] | None = None) -> Trace:
    """Make a trace with one chain for each walker. The default names are `parameter_names`."""
    if not isinstance(sampler, EmceeSampler):
        raise TypeError(
            f"from_emcee takes an EnsembleSampler or its backend, not a {type(sampler).__name__}. "
            "For an array, use Run.from_draws."
        )
    if not sampler.iteration:
        raise ValueError("This sampler has stored no steps: call its run_mcmc first.")
    draws = sampler.get_chain().swapaxes(0, 1)
    room = Import(*draws.shape, walkers=len(draws))
    room.draws[:] = draws
    if names is None and (places := getattr(sampler, "parameter_names", None)):
        names = _names(places)
    trace = room.trace(names, {"log_density": sampler.get_log_prob().T})
    counts = getattr(sampler, "backend", sampler).accepted  # type: ignore[union-attr]
    for moved, count in zip(trace["accepted"][:, 1:], counts, strict=True):
        _keep_evenly(moved, int(count))
    return trace


def _keep_evenly(moved: Flags, count: int) -> None:
    """Leave `count` of the flags set, so that the acceptance rate is emcee's own.

    With `thin_by`, a walker nearly always moves between the steps that are stored.
    """
    steps = np.flatnonzero(moved)
    if count < len(steps):
        moved[:] = False
        moved[steps[np.linspace(0, len(steps) - 1, count).astype(int)]] = True


def _names(places: Mapping[str, int | list[int]]) -> list[str]:
    """List the names by column, from emcee's map of each name to its column or columns."""
    by_column: dict[int, str] = {}
    for name, place in places.items():
        if isinstance(place, list):
            by_column |= {column: f"{name}[{i}]" for i, column in enumerate(place)}
        else:
            by_column[place] = name
    return [by_column[column] for column in sorted(by_column)]
