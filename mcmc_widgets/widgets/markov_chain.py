"""`markov_chain`: a chain on a few states, from its transition matrix."""

from collections.abc import Iterable

from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import as_count, as_seed
from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.engine.live.live_run import LiveRun, live_starts
from mcmc_widgets.model.finite_chain import FiniteChain
from mcmc_widgets.samplers.discrete import transition
from mcmc_widgets.targets.discrete.states import finite_target
from mcmc_widgets.trace.kinds.finite_chain import state_space
from mcmc_widgets.view.animation import Animation
from mcmc_widgets.widgets.explorer import Explorer

SPEED = 2


class ChainExplorer(Explorer):
    """The widget that `markov_chain` returns. Its draws are the matrix's row numbers."""

    @property
    def states(self) -> list[str]:
        """The name of each row."""
        return list(self._chain.states)

    @property
    def stationary(self) -> Vector:
        """The stationary distribution. If there are several, the one reached from the start."""
        return self._chain.stationary(self._starts)

    def distribution(self, n: int) -> Vector:
        """Return the exact distribution after `n` steps from the start."""
        return self._chain.distribution(self._starts, as_count("n", n, 0))

    @property
    def code(self) -> str:
        """A program that repeats the draws up to the step on screen, as Show code gives it."""
        with self._lock:
            live, chain = self._live, self._chain
            rows = "".join(f"    {row},\n" for row in chain.entries.tolist())
            start = chain.states[int(live.starts[0, 0])]
            lines = [
                f"import mcmc_widgets as mw\n\nmatrix = [\n{rows}]",
                f"explorer = mw.markov_chain(\n    matrix, states={chain.states},\n    "
                f"start={start!r}, chains={live.trace.chains}, seed={live.seed},\n)",
                f"explorer.advance({live.cursor})",
                *([f"explorer.burn_in = {self.burn_in}"] if self.burn_in else []),
            ]
            return "\n".join([*lines, "explorer"])

    def __repr__(self) -> str:
        return f"<Markov chain on {len(self.states)} states, at step {self.step:,}>"

    @property
    def _chain(self) -> FiniteChain:
        return state_space(self._live.trace).chain

    @property
    def _starts(self) -> Vector:
        return state_space(self._live.trace).shares(self._live.starts)


def markov_chain(
    matrix: ArrayLike,
    *,
    states: Iterable[object] | None = None,
    start: object = None,
    chains: int = 1,
    seed: int | None = None,
    speed: float = SPEED,
    autoplay: bool = False,
) -> ChainExplorer:
    """Watch a token hop between states, and its visits approach the stationary distribution.

    Parameters
    ----------
    matrix
        Row `i` holds the chances of a move from state `i` to each state. A DataFrame's labels
        name the states.
    states
        A name for each row.
    start
        A state, by default the first. A number that names no state is a row, counted from 0.
    chains
        With more than 16, the picture is of their distribution after each step.
    seed, speed, autoplay
        As for `explore`.

    Examples
    --------
    >>> weather = markov_chain([[0.9, 0.1], [0.4, 0.6]], states=["sunny", "rainy"], start="rainy")
    >>> weather.stationary, weather.distribution(2)
    (array([0.8, 0.2]), array([0.6, 0.4]))
    """
    chain = FiniteChain(matrix, states)
    row = 0 if start is None else chain.row_of(start)
    target, starts = live_starts(finite_target(chain, row), None, chains)
    live = LiveRun(target, BoundSampler(transition.markov_chain, {}), starts, as_seed(seed))
    return ChainExplorer(Animation({"": live}), speed, autoplay)
