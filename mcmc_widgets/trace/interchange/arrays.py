"""Import draws from an array or a list, for `Run.from_draws`."""

from collections.abc import Sequence

import numpy as np

from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.trace.interchange.imported import Import, require_equal_lengths
from mcmc_widgets.trace.interchange.layouts import looks_swapped
from mcmc_widgets.trace.interchange.tables import from_table, to_dataframe
from mcmc_widgets.trace.trace import Column, Trace

__all__ = ["from_draws", "to_dataframe"]


def from_draws(array: object, names: Sequence[str] | None) -> Trace:
    """Make a trace from an array of draws, a list of chains, or a table.

    An array may have the shape `(chain, draw, dim)`, `(draw, dim)` or `(draw,)`.
    """
    import pandas as pd

    if isinstance(array, pd.DataFrame):
        return from_table(array, names)
    if isinstance(array, list | tuple) and array and np.ndim(array[0]):
        if np.ndim(array[0]) == 2 or len(array) < len(array[0]):
            lengths = [len(chain) for chain in array]
            require_equal_lengths(lengths, "[chain[:{}] for chain in chains]")
        if all(isinstance(chain, pd.DataFrame) for chain in array):
            return from_table(pd.concat(dict(enumerate(array)), names=["chain"]), names)
    if isinstance(array, list | tuple) and array and np.ndim(array[0]) == 2:
        chains: Sequence[Column] | Column = [_numbers(chain) for chain in array]
    else:
        chains = _with_three_axes(_numbers(array), names)
    room = Import(len(chains), *(chains[0].shape if len(chains) else (0, 0)))
    for number, (place, chain) in enumerate(zip(room.draws, chains, strict=True)):
        if chain.shape != place.shape:
            raise TargetError(f"Chain {number} has shape {chain.shape}, not {place.shape}.")
        place[:] = chain
        place[np.ma.getmask(chain)] = np.nan
    if not isinstance(array, list | tuple) and looks_swapped(room.draws):
        raise ValueError(
            f"There are more chains ({len(chains)}) than draws ({room.draws.shape[1]}), and the "
            "axes look swapped. For (draw, chain, dim), as emcee and BlackJAX give, pass "
            "array.swapaxes(0, 1). If the first axis really is the chain, pass list(array)."
        )
    return room.untangled().trace(names, {})


def _numbers(values: object) -> Column:
    """Convert `values` to an array of real numbers, without a copy if possible."""
    try:
        array = values if isinstance(values, np.ma.MaskedArray) else np.asarray(values)
        if array.dtype.kind == "c":
            raise TypeError("these are complex")
        return array if array.dtype.kind in "biuf" else array.astype(float)
    except (TypeError, ValueError) as error:
        raise TargetError(f"draws must hold real numbers only ({error}).") from None


def _with_three_axes(draws: Column, names: Sequence[str] | None) -> Column:
    if draws.ndim > 3:
        raise ValueError(f"draws must be (chain, draw, dim), but their shape is {draws.shape}.")
    if draws.ndim < 2:
        return draws.reshape(1, draws.size, 1)
    if draws.ndim == 3:
        return draws
    rows, columns = draws.shape
    named = None if names is None else 1 if isinstance(names, str) else len(names)
    if columns <= rows or named == columns:
        return draws[None]
    if named == 1:
        return draws[..., None]
    raise ValueError(
        f"Shape {draws.shape} would be {rows} draws of {columns} parameters. For chains of one "
        "parameter, pass array[..., None]; for one chain of several, array.T."
    )
