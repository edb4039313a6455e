"""The last step of every import: checking the draws and making a trace of them."""

import warnings
from collections.abc import Sequence

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.base.names import Variable, as_names
from mcmc_widgets.model.space import Space
from mcmc_widgets.trace.info import RunInfo, Segment
from mcmc_widgets.trace.interchange.layouts import interleaved_chains
from mcmc_widgets.trace.summary import finite_columns, set_aside
from mcmc_widgets.trace.trace import Columns, Divergences, Trace


class Import:
    """Memory for imported draws. The caller fills `draws`, and the trace then uses it uncopied."""

    def __init__(self, chains: int, length: int, dim: int, *, walkers: int = 1) -> None:
        """`walkers` is the number of chains if they are the walkers of one ensemble."""
        if not chains * length * dim:
            raise TargetError("draws is empty.")
        self._walkers = walkers
        self._positions = np.empty((chains, 1 + length, dim))
        self.draws: Array = self._positions[:, 1:]

    def untangled(self) -> "Import":
        """Return these draws with a chain for each walker, if walkers take turns in one chain."""
        walkers = interleaved_chains(self.draws[0]) if len(self.draws) == 1 else 1
        if walkers == 1:
            return self
        warnings.warn(
            f"The rows of these draws come from {walkers} chains in turn, as in emcee's "
            f"get_chain(flat=True). They are read as {walkers} walkers, since as one chain they "
            "would have far too high an ESS.",
            stacklevel=4,
        )
        _, rows, dim = self.draws.shape
        room = Import(walkers, rows // walkers, dim, walkers=walkers)
        room.draws[:] = self.draws.reshape(-1, walkers, dim).swapaxes(0, 1)
        return room

    def trace(
        self,
        names: Sequence[str] | None,
        statistics: Columns,
        variables: Sequence[Variable] = (),
        bias: str = "",
    ) -> Trace:
        """Check the draws and return their trace. `statistics` has columns of shape `(chain,
        draw)`.
        """
        space = Space(as_names(names, self.draws.shape[2]), variables=variables)
        finite = finite_columns(self.draws)
        if not finite.any():
            raise TargetError(
                "Every column of the draws has NaN, missing or infinite values. Drop those draws."
            )
        if remark := set_aside(space.names, finite):
            warnings.warn(remark, stacklevel=4)
        # Where the chains started is not known, so the first draw stands in for it.
        self._positions[:, 0] = self.draws[:, 0]
        columns = {name: np.hstack([each[:, :1], each]) for name, each in statistics.items()}
        columns |= {"position": self._positions, "accepted": self._moved(finite, statistics)}
        sizes = statistics["step_size"][:, -1].tolist() if "step_size" in statistics else []
        info = RunInfo(space, step_sizes=tuple(sizes), walkers=self._walkers)
        return Trace(
            columns, info, [Segment(0, bias=bias)], divergences=self._divergences(statistics)
        )

    def _moved(self, finite: Flags, statistics: Columns) -> Flags:
        """Count a draw that repeats the one before it as a rejection.

        A simulated quantity changes even at a rejection, but the log-density does not.
        """
        moved = np.ones(self._positions.shape[:2], bool)
        for chain, draws in enumerate(self.draws):
            moved[chain, 2:] = (draws[1:] != draws[:-1]).any(axis=1, where=finite)
        if "log_density" in statistics:
            changed = statistics["log_density"][:, 1:] != statistics["log_density"][:, :-1]
            moved[:, 2:] &= changed | ~changed.any()
        return moved

    def _divergences(self, statistics: Columns) -> Divergences | None:
        """List the divergences, each at the draw that it led to. One draw may have several."""
        if "divergent" not in statistics:
            return None
        counts = statistics["divergent"].T
        draw, chain = (np.repeat(index, counts[counts > 0]) for index in np.nonzero(counts))
        return Divergences(chain, draw + 1, self.draws[chain, draw])


def require_equal_lengths(lengths: Sequence[int], how_to_cut: str) -> None:
    """Refuse chains of unequal length. `how_to_cut` is advice, with `{}` for the least length."""
    if len(set(lengths)) > 1:
        shown = lengths if len(lengths) <= 16 else sorted(set(lengths))[:16]
        raise TargetError(
            f"The chains have unequal lengths ({', '.join(map(str, shown))}), and R-hat needs them "
            f"equal. Drop the short ones, or cut them all: {how_to_cut.format(min(lengths))}."
        )
