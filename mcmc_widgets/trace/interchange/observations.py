"""Export the data, log-likelihoods and predictions of a `Target.from_data` to ArviZ."""

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.limits import MAX_POINTWISE_BYTES
from mcmc_widgets.model.data import DataModel
from mcmc_widgets.trace.statistics.analysis import Analysis, pooled
from mcmc_widgets.trace.trace import Column, Columns

if TYPE_CHECKING:
    from xarray import Dataset

ROW = "observation"
"""The axis along the rows of the data."""
PROBES = 20
"""The number of simulations that are used to tell outcome columns from predictors."""
FEWEST_DRAWS = 400
"""The fewest draws for which it is still useful to export pointwise values."""


def observation_groups(analysis: Analysis, pointwise: bool | None) -> dict[str, "Dataset"]:
    """Build ArviZ's groups for model checks, by name. A target with no rows of data has none."""
    target = analysis.info.target
    if target is None or (model := target.data_model) is None:
        return {}
    data = _columns(model.rows)
    if pointwise is False or analysis.segment.tuning or not analysis.draws.size:
        return {"observed_data": _dataset(data)}
    positions, seed = np.asarray(analysis.column("position"), float), analysis.info.seed or 0
    # These streams are none of those that the chains used.
    probing, *streams = map(
        np.random.default_rng,
        (np.random.SeedSequence(seed, spawn_key=(i, 0, 1)) for i in range(1 + len(positions))),
    )
    try:
        outcomes = _outcomes(model, data, pooled(positions, PROBES)[:PROBES], probing)
    except Exception as error:
        _leave_out("posterior_predictive", "simulate", error)
        outcomes = {}
    observed = outcomes or data
    groups = {"observed_data": _dataset(observed)}
    if predictors := {name: each for name, each in data.items() if name not in observed}:
        groups["constant_data"] = _dataset(predictors)
    each_draw = 8 * model.size + sum(column.nbytes for column in outcomes.values())
    chains, length, _ = positions.shape
    draws = range(length) if pointwise else _affordable(chains, length, each_draw)
    if not draws:
        return groups
    positions = positions[:, :: draws.step]
    # ArviZ pairs a log-likelihood with its outcome by name.
    name = next(iter(observed)) if len(observed) == 1 else "joint"
    try:
        groups["log_likelihood"] = _dataset({name: _log_likelihoods(model, positions)}, draws)
    except Exception as error:
        _leave_out("log_likelihood", "log_likelihood", error)
    groups["log_prior"] = _log_priors(model, positions, draws)
    try:
        if outcomes:
            predictions = _predictions(model, data, outcomes, positions, streams)
            groups["posterior_predictive"] = _dataset(predictions, draws)
    except Exception as error:
        _leave_out("posterior_predictive", "simulate", error)
    return groups


def _leave_out(group: str, function: str, error: Exception) -> None:
    """Warn that a group is left out because the user's function failed."""
    warnings.warn(f"{group} is left out, since {function} failed: {error!r}", stacklevel=5)


def _affordable(chains: int, length: int, each_draw: int) -> range:
    """Choose evenly spaced draws whose pointwise values fit within the memory limit."""
    most = int(MAX_POINTWISE_BYTES // (chains * each_draw))
    if length <= most:
        return range(length)
    draws = range(0, length, -(-length // max(most, 1)))
    enough = most > 0 and chains * len(draws) >= FEWEST_DRAWS
    done = f"they are made for one draw in {draws.step:,}" if enough else "they are left out"
    warnings.warn(
        f"The log-likelihood and any predictions for each row would take "
        f"{chains * length * each_draw / 1e9:.2g} GB, so {done}. Pass pointwise=True for all of "
        "them, or pointwise=False for none.",
        stacklevel=5,
    )
    return draws if enough else range(0)


def _columns(data: object) -> Columns:
    """Convert data of any form to arrays by name. Columns with no name are numbered."""
    import pandas as pd

    if isinstance(data, Mapping | pd.DataFrame):
        return {str(name): np.asarray(column) for name, column in data.items()}
    if not (isinstance(data, tuple) and np.ndim(data[0])):
        array = np.atleast_1d(np.asarray(data))
        if array.ndim != 2:
            return {"y": array}
        data = tuple(array.T)
    return {f"column_{i}": np.asarray(column) for i, column in enumerate(data)}


def _simulated(model: DataModel, data: Columns, x: Vector, rng: Generator) -> Columns:
    """Simulate one data set, and match its columns to those of `data`, by name or else in order."""
    assert model.simulate is not None
    made = _columns(model.simulate(x.copy(), rng))
    if not made.keys() <= data.keys() and len(made) == len(data):
        made = dict(zip(data, made.values(), strict=True))
    if any(name not in data or each.size != data[name].size for name, each in made.items()):
        given, real = ({name: each.shape for name, each in c.items()} for c in (made, data))
        raise ValueError(f"It gave {given}, but the data are {real}.")
    return {name: each.reshape(data[name].shape) for name, each in made.items()}


def _outcomes(model: DataModel, data: Columns, positions: Array, rng: Generator) -> Columns:
    """Return the columns of the data that a simulation changes, which are the outcomes."""
    if model.simulate is None:
        return {}
    types: dict[str, np.dtype[np.generic]] = {}
    changed = set[str]()
    for x in positions:
        for name, each in _simulated(model, data, x, rng).items():
            types[name] = np.promote_types(types.get(name, each.dtype), each.dtype)
            if not np.array_equal(each, data[name]):
                changed.add(name)
    return {name: _like(data[name], types[name]) for name in types if name in (changed or types)}


def _like(observed: Column, simulated: np.dtype[np.generic]) -> Column:
    """Give observed values the type of the simulated ones. ArviZ draws bars only for integers."""
    if simulated.kind not in "biuf":
        return observed.astype(object)
    whole = simulated.kind != "f" and (observed % 1 == 0).all()
    return observed.astype(np.int64 if whole else float)


def _log_likelihoods(model: DataModel, positions: Array) -> Array:
    terms = np.empty((*positions.shape[:2], model.size))
    with np.errstate(all="ignore"):
        for chain, draw in np.ndindex(*positions.shape[:2]):
            x = positions[chain, draw]
            if draw and np.array_equal(x, positions[chain, draw - 1]):  # A rejection.
                terms[chain, draw] = terms[chain, draw - 1]
            else:
                terms[chain, draw] = np.reshape(
                    model.log_likelihood(x.copy(), model.rows), model.size
                )
    return terms


def _log_priors(model: DataModel, positions: Array, draws: range) -> "Dataset":
    """Evaluate the joint prior at each draw, for ArviZ's checks of sensitivity to the prior."""
    import xarray

    with np.errstate(all="ignore"):
        terms = [[np.sum(model.log_prior(x.copy())) for x in chain] for chain in positions]
    coords = {"chain": np.arange(len(positions)), "draw": np.array(draws)}
    return xarray.Dataset({"joint": (("chain", "draw"), np.array(terms, float))}, coords)


def _predictions(
    model: DataModel, data: Columns, outcomes: Columns, positions: Array, streams: list[Generator]
) -> Columns:
    shape = positions.shape[:2]
    made = {name: np.empty(shape + each.shape, each.dtype) for name, each in outcomes.items()}
    for chain, draw in np.ndindex(*shape):
        simulated = _simulated(model, data, positions[chain, draw], streams[chain])
        for name, array in made.items():
            # Unlike an assignment, this refuses to cut a float down to an integer.
            np.copyto(array[chain, draw], simulated[name])
    return made


def _dataset(arrays: Columns, draws: range | None = None) -> "Dataset":
    """Build one of ArviZ's groups. With `draws`, each array begins with a chain and a draw axis."""
    import xarray

    first = (ROW,) if draws is None else ("chain", "draw", ROW)
    variables = {}
    for name, array in arrays.items():
        dims = (*first, *(f"{name}_dim_{i}" for i in range(array.ndim - len(first))))
        # A column may not have an axis's name, and the data must stay the model's own.
        label = f"{name}_" if name in ("chain", "draw", ROW) else name
        variables[label] = (dims, array.copy() if draws is None else array)
    dataset = xarray.Dataset(variables, attrs={"inference_library": "mcmc_widgets"})
    coords = {dim: np.arange(size) for dim, size in dataset.sizes.items()}
    return dataset.assign_coords(coords if draws is None else coords | {"draw": np.array(draws)})
