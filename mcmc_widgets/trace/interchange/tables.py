"""Convert between traces and pandas tables."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Indices, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.base.names import Variable
from mcmc_widgets.samplers.protocol.population import normalised, systematic
from mcmc_widgets.trace.interchange.dialects import CHAIN, DRAW, LOG_WEIGHT, recognised
from mcmc_widgets.trace.interchange.imported import Import, require_equal_lengths
from mcmc_widgets.trace.interchange.statistics import THEIR_NAMES, read_statistics
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.trace import Columns, Trace

if TYPE_CHECKING:
    import pandas as pd


class Layout(NamedTuple):
    """The chain, draw and array entry that each row of a table belongs to."""

    places: tuple[Indices, ...]
    """Each row's chain, its draw, and its position along each of `axes`."""
    shape: tuple[int, ...]
    axes: dict[str, tuple[object, ...]]
    """The labels of any further axes, which a table in long form has."""
    keys: list[Hashable]
    """The columns that identify a row, and so are not parameters."""


def to_dataframe(analysis: Analysis) -> "pd.DataFrame":
    import pandas as pd

    if analysis.segment.tuning:
        raise ValueError(
            "The run stopped in warm-up, so it has no draws to export. Let it run to the end; "
            "to_arviz() gives the steps so far, as warm-up."
        )
    chains, draws, dim = analysis.draws.shape
    index = pd.MultiIndex.from_product([range(chains), range(draws)], names=["chain", "draw"])
    values = np.array(analysis.draws, order="C").reshape(-1, dim)
    return pd.DataFrame(values, index=index, columns=analysis.names, copy=False)


def from_table(
    table: "pd.DataFrame", names: Sequence[str] | None, max_depth: int | None = None
) -> Trace:
    """Make a trace from a table. `max_depth` is the sampler's limit on a tree's depth, if known."""
    if table.empty:
        raise TargetError("draws is empty.")
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()][0]
        raise TargetError(f"The table has more than one column named {repeated!r}.")
    table, recorded, bias = recognised(table, [] if names is None else names)
    layout = _layout(table)
    others = {*layout.keys, *recorded, LOG_WEIGHT}
    labels = [label for label in table.columns if label not in others]
    variables = [_variable(table, label, layout) for label in labels]
    entries = [variable.names for variable in variables]
    room, done = Import(layout.shape[0], layout.shape[1], sum(map(len, entries))), 0
    for label, variable, own in zip(labels, variables, entries, strict=True):
        room.draws[..., done : done + len(own)] = _entries(table, label, layout, variable.dims)
        done += len(own)
    known = {str(name): _entries(table, name, layout, ()) for name in THEIR_NAMES & set(recorded)}
    statistics = read_statistics(known, max_depth)
    if LOG_WEIGHT in table:
        _resample(room.draws, statistics, _entries(table, LOG_WEIGHT, layout, ()).ravel())
    elif not statistics:
        room = room.untangled()
    if names is not None:
        return room.trace(names, statistics, bias=bias)
    arrays = [variable for variable in variables if variable.dims]
    return room.trace([name for own in entries for name in own], statistics, arrays, bias)


def _resample(draws: Array, statistics: Columns, log_weights: Vector) -> None:
    """Replace weighted draws, in place, by copies in proportion to their weights.

    The draws keep their order, so the ESS allows for both the copies and the autocorrelation.
    """
    if not np.isfinite(log_weights.max()):
        raise TargetError(f"{LOG_WEIGHT!r} must be finite or -inf in each row, and finite in some.")
    chosen = systematic(normalised(log_weights), log_weights.size, 0.5)
    places = np.unravel_index(chosen.reshape(draws.shape[:2]), draws.shape[:2])
    draws[:] = draws[places]
    if "log_density" in statistics:
        statistics["log_density"] = statistics["log_density"][places]


def _layout(table: "pd.DataFrame") -> Layout:
    import pandas as pd

    index = table.index
    levels = {
        f"level_{i}" if name is None else name: pd.Series(index.get_level_values(i))
        for i, name in enumerate(index.names)
        if name is not None or index.nlevels > 1
    }
    keys: list[Hashable] = []

    def take(aliases: tuple[str, ...]) -> "pd.Series | None":
        indexed = [levels.pop(name) for name in aliases if name in levels]
        columns = [name for name in aliases if name in table and _is_key(table[name])]
        keys.extend(columns)
        return next(iter([*indexed, *(table[name] for name in columns)]), None)

    chain, draw = take(CHAIN), take(DRAW)
    if chain is None and draw is None and len(levels) > 1:
        raise TargetError(
            f"The table's index has the levels {list(index.names)}, and none is 'chain'. Say "
            "which is which, as in table.rename_axis(['chain', 'draw'])."
        )
    chains = np.zeros(len(table), np.intp) if chain is None else _codes(chain, sort=True)[0]
    if draw is None:  # The rows are in order, whatever the index counts.
        levels.clear()
        draws = pd.Series(chains).groupby(chains).cumcount().to_numpy()
    else:
        order = pd.Series(_codes(draw, sort=True)[0])
        draws = order.groupby(chains).rank(method="dense").to_numpy() - 1
    lengths = pd.Series(draws).groupby(chains).max() + 1
    require_equal_lengths(lengths.astype(int).tolist(), "table.groupby('chain').head({})")
    if len(table) == lengths.sum():
        levels.clear()  # One row a draw, so they tell no entries apart.
    else:
        text = [name for name in table if name not in keys and not _is_numeric(table[name])]
        levels |= {name: table[name] for name in text}
        keys += text
    coded = {str(name): _codes(values, sort=False) for name, values in levels.items()}
    places = (chains, np.asarray(draws, np.intp), *(codes for codes, _ in coded.values()))
    shape = tuple(int(place.max()) + 1 for place in places)
    if len(np.unique(np.ravel_multi_index(places, shape))) < len(table):
        raise TargetError(
            "The table has several rows for one draw of one chain. Add the column that tells them "
            "apart to the index, or call it 'chain' if it is that."
        )
    return Layout(places, shape, {name: labels for name, (_, labels) in coded.items()}, keys)


def _is_numeric(column: "pd.Series") -> bool:
    return column.infer_objects().dtype.kind in "biuf"


def _is_key(column: "pd.Series") -> bool:
    """Tell whether a column holds labels or whole numbers, so that it can identify rows."""
    return not _is_numeric(column) or bool((column % 1 == 0).all())


def _codes(column: "pd.Series", *, sort: bool) -> tuple[Indices, tuple[object, ...]]:
    import pandas as pd

    codes, labels = pd.factorize(column, sort=sort, use_na_sentinel=False)
    return codes, tuple(labels)


def _gridded(table: "pd.DataFrame", label: Hashable, layout: Layout) -> Array:
    """Return one column as an array of shape `(chain, draw, ...)`."""
    grid = np.full(layout.shape, np.nan)
    try:
        grid[layout.places] = table[label].to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError):
        raise TargetError(f"The column {label!r} does not hold numbers. Drop it.") from None
    return grid


def _variable(table: "pd.DataFrame", label: Hashable, layout: Layout) -> Variable:
    """Find which of a long table's further axes a column varies along, and describe it."""
    if not layout.axes:
        return Variable(str(label))
    grid = _gridded(table, label, layout)
    dims = tuple(
        dim
        for axis, dim in enumerate(layout.axes, 2)
        if not np.array_equal(grid, np.roll(grid, 1, axis), equal_nan=True)
    )
    return Variable(str(label), dims, tuple(layout.axes[dim] for dim in dims))


def _entries(table: "pd.DataFrame", label: Hashable, layout: Layout, dims: Sequence[str]) -> Array:
    """Return a column's values as `(chain, draw, entry)`, using only the axes `dims`."""
    along = tuple(slice(None) if dim in dims else 0 for dim in layout.axes)
    return _gridded(table, label, layout)[:, :, *along].reshape(*layout.shape[:2], -1)
