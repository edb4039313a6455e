"""Attach a target to draws that another library made, and check that they agree."""

import copy
import dataclasses
import math
import re
from collections.abc import Sequence

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.base.formatting import describe
from mcmc_widgets.base.names import variables_in
from mcmc_widgets.model.adapters.recognition import adapter_for
from mcmc_widgets.model.coerce import TargetLike, as_model
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.model.space import Space, TransformedSpace
from mcmc_widgets.model.target import Target
from mcmc_widgets.trace.derived.derive import DerivedSpace
from mcmc_widgets.trace.trace import Trace

CHECKED = 20
"""The number of evenly spaced draws that are compared with the target."""
AGREEMENT = 1e-3
"""The relative error that is allowed in a derived value. It allows for draws in float32."""
LOG_DENSITY_SLACK = 0.05
"""A difference between two log-densities that is too small to change any estimate."""
MAX_NAMED = 5
DATE = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?")


class Unknown:
    """Imported columns that the target does not have. Their values at new points are NaN."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)

    def appended(self, values: Array) -> Array:
        blank = np.full((*values.shape[:-1], len(self.names)), math.nan)
        return np.concatenate([values, blank], axis=-1)


def with_target(trace: Trace, given: TargetLike) -> Trace:
    """Return the trace with its target attached, and with the target's columns first.

    The draws need not include the values that the target derives from its parameters.
    """
    target = _as_model(given, trace)
    space, own = target.space, {_spelt_alike(name): name for name in target.names}
    names = [own.get(_spelt_alike(name), name) for name in trace.names]
    extra = [name for name in trace.names if _spelt_alike(name) not in own]
    place_of = {name: place for place, name in enumerate([*space.names, *extra])}
    places, known = [place_of[name] for name in names], len(space.names)
    values = np.full((trace.chains, trace.steps + 1, len(place_of)), math.nan)
    values[..., places] = trace["values"]
    missing = sorted(set(range(known)) - set(places))
    with np.errstate(all="ignore"):
        positions = space.positions(values[..., :known])
    if missing and not np.isfinite(positions).all():
        raise TargetError(
            f"The draws lack the target's {_listed([space.names[k] for k in missing])}. They have "
            f"{_listed(trace.names)}: give the target the same names, and keep all that is sampled."
        )
    if missing:
        values[..., missing] = space.values(positions)[..., missing]
    _require_agreement(target, positions.reshape(-1, space.dim), values[..., :known])
    columns = {name: trace[name] for name in trace.columns} | {"position": positions}
    if "log_density" in trace:
        _require_same_density(
            target, positions.reshape(-1, space.dim), trace["log_density"].ravel()
        )
    else:
        heights = target.try_batch(positions.reshape(-1, space.dim))
        columns["log_density"] = np.reshape(heights, positions.shape[:2])
    found = trace.divergences()
    whole: Space = DerivedSpace(space, Unknown(extra)) if extra else copy.copy(space)
    # The draws may know what an axis counts, such as shops, where the target does not.
    named = [
        each
        for each in trace.info.space.variables
        if each.has_named_axes and set(each.names) <= place_of.keys()
    ]
    whole.variables = tuple({each.name: each for each in (*whole.variables, *named)}.values())
    return Trace(
        columns | {"values": values},
        dataclasses.replace(trace.info, space=whole, target=target),
        trace.segments,
        divergences=found._replace(values=values[found.chain, found.step]),
    )


def _spelt_alike(name: str) -> str:
    """Write the dates in a name without their trailing zeros, which a netCDF file changes."""
    return DATE.sub(lambda date: str(np.datetime_as_string(np.datetime64(date[0]), "auto")), name)


def _as_model(given: TargetLike, trace: Trace) -> Model:
    """Make a model of `given`. A plain function gets the draws' variables as its parameters."""
    if isinstance(given, Target | Model) or not callable(given) or adapter_for(given):
        return as_model(given)
    last, variables = trace["values"][0, -1], variables_in(trace.names, trace.info.space.variables)
    start = {variable.name: last[columns] for variable, columns in variables}
    return as_model(given, start, {"names": trace.names})


def _require_agreement(target: Model, positions: Array, values: Array) -> None:
    rows = np.linspace(0, len(positions) - 1, CHECKED).astype(int)
    given = values[*np.unravel_index(rows, values.shape[:2])]
    for position, row in zip(positions[rows], given, strict=True):
        if not (np.isfinite(position).all() and target.probe(position) > -math.inf):
            where = describe(target.names, row)
            raise TargetError(f"The draws are not of this target: its density is zero at {where}.")
    with np.errstate(all="ignore"):
        misses = np.abs(target.space.values(positions[rows]) - given)
    if (wrong := np.flatnonzero(misses.max(axis=0) > AGREEMENT * np.abs(given).max(axis=0))).size:
        raise TargetError(
            "The draws are not of this target: from the same parameters it derives another "
            f"{_listed([target.names[k] for k in wrong])}. Has the model or its data changed?"
        )


def _require_same_density(target: Model, positions: Array, recorded: Vector) -> None:
    """Compare the log-density that the other library recorded with the target's own.

    They may differ by a constant, and by the log-Jacobian of that library's transforms.
    """
    rows = np.linspace(0, len(positions) - 1, CHECKED).astype(int)
    points, space, recorded = positions[rows], target.space, recorded[rows]
    gaps = recorded - [target.probe(point) for point in points]
    allowed = LOG_DENSITY_SLACK + np.finfo(np.float32).eps * 10 * np.abs(recorded).max()
    with np.errstate(all="ignore"):
        if isinstance(space, TransformedSpace):
            jacobians = -np.array([space.log_jacobian(point) for point in points])
        else:
            plain = Coordinates.unbounded(space)
            jacobians = np.asarray(plain.log_jacobian(plain.from_user(points)))
            # The other library may know of bounds or an order that the target does not declare.
            one_sign = (points > 0).all(axis=0) | (points < 0).all(axis=0)
            allowed += 1 + np.log(np.abs(points[:, one_sign])).std(axis=0).sum()
        spread = min(gaps.std(), (gaps - jacobians).std())
    # Stan records a constant where it has no log-density to record.
    if spread > allowed and recorded.std() > 0:
        raise TargetError(
            "The draws are not of this target: the log-density that was recorded with them differs "
            f"from the target's, by amounts with a standard deviation of {spread:.2g}. Has the "
            "model or its data changed?"
        )


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - MAX_NAMED:,} more" if len(names) > MAX_NAMED else ""
    return ", ".join(names[:MAX_NAMED]) + more
