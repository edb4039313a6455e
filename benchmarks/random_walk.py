"""The random walk on the mixture as a plain NumPy function, beside the other ways to run one."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import mcmc_widgets as mw
from benchmarks.densities import DATA, MIXTURE_STEP, mixture
from benchmarks.stopwatch import at_least, best_times, drain, installed, one_chain, timed
from benchmarks.table import Row

STEPS, PEER_STEPS = 50_000, 3_000


def hand_loop(log_density: Callable[..., Any], start: Any, step_size: float, steps: int) -> Any:
    """Positions only, with no checks and no diagnosis."""
    rng, x = np.random.default_rng(1), np.array(start, float)
    draws, log_p = np.empty((steps, x.size)), log_density(x)
    for i in range(steps):
        proposal = x + step_size * rng.standard_normal(x.size)
        log_p_proposal = log_density(proposal)
        if np.log(rng.random()) < log_p_proposal - log_p:
            x, log_p = proposal, log_p_proposal
        draws[i] = x
    return draws


def emcee_generator() -> None:
    import emcee

    sampler = emcee.EnsembleSampler(1, 2, mixture, moves=emcee.moves.GaussianMove(MIXTURE_STEP**2))
    start = np.zeros((1, 2))
    drain(sampler.sample(start, iterations=PEER_STEPS, skip_initial_state_check=True), PEER_STEPS)


def blackjax_runs() -> list[Callable[[], Any]]:
    """Its `scan`, and its jitted step called from Python: the usual way, and the fastest."""
    import blackjax
    import jax
    import jax.numpy as jnp

    data = jnp.asarray(DATA)
    walk = blackjax.normal_random_walk(lambda x: mixture(x, data, jnp), MIXTURE_STEP * jnp.ones(2))
    first, key = walk.init(jnp.zeros(2)), jax.random.key(1)
    step, keys = jax.jit(walk.step), list(jax.random.split(key, PEER_STEPS))

    def stepped() -> Any:
        state, rest = first, key
        for _ in range(PEER_STEPS):
            rest, each = jax.random.split(rest)
            state, _ = step(each, state)
        return state.position.block_until_ready()

    def with_keys_ready() -> Any:
        state = first
        for each in keys:
            state, _ = step(each, state)
        return state.position.block_until_ready()

    def advance(state: Any, key: Any) -> Any:
        state, _ = walk.step(key, state)
        return state, state.position

    scan = jax.jit(lambda: jax.lax.scan(advance, first, jax.random.split(key, STEPS))[1])
    return [lambda: scan().block_until_ready(), stepped, with_keys_ready]


def rows() -> Iterator[Row]:
    target = mw.Target(mixture, [0, 0])
    walk = mw.samplers.random_walk
    steps = walk(target, target.start, np.random.default_rng(1), step_size=MIXTURE_STEP)
    rivals = [
        lambda: drain(steps, STEPS),
        lambda: one_chain(target, walk, STEPS, step_size=MIXTURE_STEP),
        lambda: hand_loop(mixture, [0, 0], MIXTURE_STEP, STEPS),
    ]
    if peers := installed("emcee", "blackjax"):
        scan, *stepped = blackjax_runs()
        compiling, _ = timed(scan)
        rivals += [scan, emcee_generator, *stepped]
    times = best_times(*rivals)
    generator, sample, by_hand = (STEPS / seconds for seconds in times[:3])
    bare, whole = "Random walk, mixture: generator", "Random walk, mixture: `sample`"
    yield at_least(0.5, whole, sample, "steps/s", "hand-written loop", by_hand)
    if peers:
        names = ("emcee", "BlackJAX, jitted step", "BlackJAX, jitted step, keys made beforehand")
        for peer, seconds in zip(names, times[4:], strict=True):
            rate = PEER_STEPS / seconds
            yield at_least(5, bare, generator, "steps/s", peer, rate)
            yield at_least(3, whole, sample, "steps/s", peer, rate)
        yield Row(whole, sample, "steps/s", "BlackJAX `scan`, once compiled", STEPS / times[3])
        yield Row(whole, sample, "steps/s", "BlackJAX `scan`, with compiling", STEPS / compiling)
