"""Convert between traces and ArviZ's data structures."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from mcmc_widgets.base.names import Variable, variables_in
from mcmc_widgets.trace.interchange.imported import Import, require_equal_lengths
from mcmc_widgets.trace.interchange.observations import observation_groups
from mcmc_widgets.trace.interchange.statistics import (
    STATISTICS,
    THEIR_NAMES,
    read_statistics,
    written_statistics,
)
from mcmc_widgets.trace.kinds import kind_of
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.trace import Column, Columns, Trace

AXES = ("chain", "draw")
SLASH = "\N{DIVISION SLASH}"
"""The character that replaces "/" in a name. A `DataTree` and a netCDF file both forbid "/"."""
OTHER_STEPS = frozenset({"accept", "accepted", "p_jump", "nstep_in"})
"""Statistics of PyMC's other samplers. When they move after NUTS, its `lp` is not the draw's."""
MAX_DEPTH_NAMES = ("max_treedepth", "max_tree_depth", "max_depth", "maxdepth")
"""The names of the attribute in which a library may record its limit on a tree's depth."""


def to_arviz(analysis: Analysis, pointwise: bool | None = None) -> Any:
    """Export a run to ArviZ. All steps before the draws that `summary` uses count as warm-up."""
    try:
        import arviz
        import xarray
    except ImportError as error:
        raise ImportError("to_arviz needs ArviZ: pip install arviz") from error

    trace, tuning = analysis.trace, analysis.segment.tuning
    before = trace.until(trace.steps if tuning else analysis.first)
    warm_up = _groups(trace, lambda name: kind_of(trace).select(before, 0, name))
    groups = {} if tuning else _groups(trace, analysis.column, trace.info.step_sizes)
    groups |= {f"warmup_{name}": group for name, group in warm_up.items()}
    groups |= observation_groups(analysis, pointwise)
    if "posterior" not in groups:
        why = "stopped in warm-up" if tuning else "has no draws with its present settings"
        warnings.warn(f"The run {why}, so it has no posterior to export.", stacklevel=3)
    if arviz.__version__.startswith("0."):
        return arviz.InferenceData(**groups)
    return xarray.DataTree.from_dict(groups)


def _groups(
    trace: Trace, column: Callable[[str], Column], step_sizes: tuple[float, ...] = ()
) -> dict[str, Any]:
    """Build the groups `posterior` and `sample_stats` for some steps, or none if there are no
    steps.
    """
    import pandas as pd
    import xarray

    draws = column("values")
    chains, length, _ = draws.shape
    if not length:
        return {}
    axes = {"chain": np.arange(chains), "draw": np.arange(length)}
    attrs = {"inference_library": "mcmc_widgets", "sampler": trace.info.sampler}
    arrays, coords = {}, {}
    whole = trace.info.space.integer_values
    for variable, columns in variables_in(trace.names, trace.info.space.variables):
        if variable.name in AXES:
            raise ValueError(
                f"ArviZ keeps the name {variable.name!r} for an axis: rename the parameter."
            )
        # ArviZ tells a discrete variable by its type, and then draws bars for it.
        values = draws.take(columns, axis=2).astype(
            np.int64 if whole[columns].all() else float, copy=False
        )
        arrays[variable.name.replace("/", SLASH)] = ((*AXES, *variable.dims), values)
        for dim, labels in zip(variable.dims, variable.coords, strict=True):
            coords[dim] = pd.Index(list(labels), tupleize_cols=False).to_numpy()
    kept = {name: column(name) for name in STATISTICS if name in trace}
    if len(step_sizes) == chains:
        kept.setdefault("step_size", np.repeat(np.array(step_sizes)[:, None], length, axis=1))
    statistics = {
        name: (AXES, values)
        for name, values in written_statistics(kept).items()
        if values.shape == (chains, length)
    }
    groups = {"posterior": xarray.Dataset(arrays, axes | coords, attrs)}
    if statistics:
        groups["sample_stats"] = xarray.Dataset(statistics, axes, attrs)
    return groups


def from_arviz(data: Any) -> Trace:
    """Make a trace from an `InferenceData`, a `DataTree` or a posterior group, without warm-up."""
    posterior = getattr(data, "posterior", data)
    if not hasattr(posterior, "data_vars") or not set(AXES) <= set(posterior.sizes):
        raise TypeError(
            "from_arviz takes ArviZ data with a posterior group. For an array, use Run.from_draws."
        )
    arrays = []
    for name, array in posterior.data_vars.items():
        if array.dtype.kind not in "biuf":
            warnings.warn(f"{name} is left out, as it does not hold real numbers.", stacklevel=3)
        elif array.size and not _is_transformed(name, posterior):
            missing = [axis for axis in AXES if axis not in array.dims]
            arrays.append(array.expand_dims(missing).transpose(*AXES, ...))
    variables = [_variable(array) for array in arrays]
    sizes = [math.prod(variable.shape) for variable in variables]
    room, done = Import(posterior.sizes["chain"], posterior.sizes["draw"], sum(sizes)), 0
    for array, size in zip(arrays, sizes, strict=True):
        # Splitting the last axis gives a view, so the values go straight to their place.
        place = room.draws[..., done : done + size]
        place.reshape(*place.shape[:2], *array.shape[2:])[:] = array.values
        done += size
    _require_no_padding(arrays)
    names = [name for variable in variables for name in variable.names]
    return room.trace(names, _statistics(getattr(data, "sample_stats", None), posterior), variables)


def _is_transformed(name: str, posterior: Any) -> bool:
    """Tell whether a variable is PyMC's unbounded copy of another, as `tau_log__` is of `tau`."""
    return str(name).endswith("__") and str(name)[:-2].rpartition("_")[0] in posterior.data_vars


def _variable(array: Any) -> Variable:
    """Describe an array's name, axes and labels. An axis whose labels repeat gets numbers."""
    dims = array.dims[2:]
    coords = (tuple(array[dim].values) for dim in dims)
    distinct = (c if len(set(map(format, c))) == len(c) else range(len(c)) for c in coords)
    return Variable(str(array.name).replace(SLASH, "/"), tuple(map(str, dims)), tuple(distinct))


def _require_no_padding(arrays: list[Any]) -> None:
    """Refuse chains of unequal length, which xarray and nutpie fill up with NaN."""
    floats = [array.values for array in arrays if array.dtype.kind == "f"]
    # One entry of each is enough, since padding leaves none.
    firsts = np.broadcast_arrays(*(each[:, :, *(0,) * (each.ndim - 2)] for each in floats))
    if firsts and (blank := np.asarray(np.isnan(firsts).all(axis=0))).any():
        padding = np.logical_and.accumulate(blank[:, ::-1], axis=1).sum(axis=1)
        if padding.sum() == blank.sum():
            lengths = (blank.shape[1] - padding).tolist()
            require_equal_lengths(lengths, "data.isel(draw=slice({}))")


def _statistics(group: Any, posterior: Any) -> Columns:
    """Read `sample_stats`, matching its chains and draws to the posterior's by their labels."""
    recorded = {}
    for name, array in getattr(group, "data_vars", {}).items():
        if name not in THEIR_NAMES or not set(AXES) <= set(array.dims):
            continue
        for axis in AXES:
            wanted, there = posterior[axis].values, array[axis].values
            if np.array_equal(wanted, there):
                continue
            if len(set(there)) < len(there) or not np.isin(wanted, there).all():
                warnings.warn(
                    f"sample_stats does not have each {axis} of the posterior, so it is left out, "
                    "and divergences are unknown. Select from both groups at once, with data.sel.",
                    stacklevel=4,
                )
                return {}
            array = array.assign_coords({axis: there}).sel({axis: wanted})
        recorded[name] = array.transpose(*AXES, ...).values
    if OTHER_STEPS & set(getattr(group, "data_vars", ())):
        recorded.pop("lp", None)
    attrs = {**posterior.attrs, **getattr(group, "attrs", {})}
    limits = (np.ravel(attrs[name])[0] for name in MAX_DEPTH_NAMES if name in attrs)
    return read_statistics(recorded, next(map(int, limits), None))
