"""The No-U-Turn Sampler."""

import math
from collections.abc import Iterator
from typing import Annotated, NamedTuple

from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import count, number
from mcmc_widgets.base.limits import MAX_TREE_DEPTH
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.hamiltonian.leapfrog import Particle, at_rest, leapfrog
from mcmc_widgets.samplers.hamiltonian.trajectory import Trajectory
from mcmc_widgets.samplers.protocol.captions import Say, note, trajectory_end
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.settings import Range
from mcmc_widgets.samplers.protocol.step import Step


@declare(
    strict=True,
    accept_test=False,
    gradient=True,
    target_accept=0.8,
    stable_step_size=0.8,
    step_size=lambda p: 0.6 * p.width / p.dim**0.25,
    columns=("energy", "depth"),
)
def nuts(
    target: Density,
    x: Vector,
    rng: Generator,
    *,
    step_size: float = 0.25,
    max_depth: Annotated[int, Range(1, 12, most=MAX_TREE_DEPTH)] = 10,
) -> Iterator[Step]:
    """Double a trajectory, forwards or backwards, until it makes a U-turn. Draw a point from it.

    Hoffman and Gelman (2014), with the multinomial choice of Betancourt (2017).

    Examples
    --------
    >>> step = next(nuts(targets.banana(), [0, 0], np.random.default_rng(1), max_depth=2))
    >>> sorted(step.stages)
    [0, 1, 2, 2]
    """
    here = at_rest(target, x)
    while True:
        here = here.kicked(rng)
        trajectory, energy = Trajectory(target, here, step_size), here.energy
        tree, heading = Tree(here, here, here, 0.0, here.momentum), 1
        stages, exhausted = [0], False
        for depth in range(max_depth):
            direction = 1 if rng.random() < 0.5 else -1
            if direction != heading:
                tree, heading = Tree(tree.last, tree.first, *tree[2:]), direction
                trajectory.reverse()
                stages.reverse()
            new = grow(target, trajectory, energy, tree.last, direction * step_size, depth, rng)
            stages += [depth + 1] * (len(trajectory.particles) - len(stages))
            if new is None:
                break
            # Favouring the new half, beyond its share of the weight, sends the chain further.
            if rng.random() < math.exp(min(0.0, new.log_weight - tree.log_weight)):
                here = new.chosen
            tree, turned = join(tree, new, here)
            if turned:
                break
        else:
            exhausted = True
        notes = {"energy": here.energy, "energy_error": here.energy - energy, "depth": stages[-1]}
        notes["discarded"] = new is None
        yield trajectory.as_step(
            here, here, trajectory.mean_accept_prob, notes, stages=stages, exhausted=exhausted
        )


class Tree(NamedTuple):
    """A part of a trajectory. It grows at its `last` end."""

    first: Particle
    last: Particle
    chosen: Particle
    log_weight: float
    """The log of the sum of `exp(-energy error)` over its points."""
    momentum: Vector
    """The sum of the momenta of its points."""


def grow(
    target: Density,
    trajectory: Trajectory,
    energy: float,
    edge: Particle,
    step: float,
    depth: int,
    rng: Generator,
) -> Tree | None:
    """Take `2 ** depth` steps from `edge`. Return None on a U-turn, a divergence or a wall."""
    if depth == 0:
        particle = leapfrog(target, edge, step)
        error = particle.energy - energy
        if not trajectory.visit(edge, particle, error):
            return None
        return Tree(particle, particle, particle, -error, particle.momentum)
    old = grow(target, trajectory, energy, edge, step, depth - 1, rng)
    new = old and grow(target, trajectory, energy, old.last, step, depth - 1, rng)
    if old is None or new is None:
        return None
    share = math.exp(new.log_weight - log_sum(old.log_weight, new.log_weight))
    tree, turned = join(old, new, new.chosen if rng.random() < share else old.chosen)
    return None if turned else tree


def join(old: Tree, new: Tree, chosen: Particle) -> tuple[Tree, bool]:
    """Put `new` on the end of `old`, and say whether the result has turned back."""
    momentum = old.momentum + new.momentum
    turned = turns(old.first, new.last, momentum)
    if not turned and old.first is not old.last:
        # A U-turn can also lie across the join, where neither half nor the whole shows it.
        turned = turns(old.first, new.first, old.momentum + new.first.momentum) or turns(
            old.last, new.last, new.momentum + old.last.momentum
        )
    tree = Tree(old.first, new.last, chosen, log_sum(old.log_weight, new.log_weight), momentum)
    return tree, turned


def turns(first: Particle, last: Particle, momentum: Vector) -> bool:
    """Return whether there is a U-turn: continuing at either end would bring the ends closer."""
    return bool(momentum.dot(first.momentum) <= 0 or momentum.dot(last.momentum) <= 0)


def log_sum(a: float, b: float) -> float:
    return max(a, b) + math.log1p(math.exp(-abs(a - b)))


@caption_of(nuts)
def caption(step: Step, say: Say) -> str:
    assert step.stages is not None
    kept = max(step.stages) - int(note(step, "discarded"))
    length, extra = 2**kept - 1, len(step.stages) - 2**kept
    words = [f"The trajectory doubled {count(kept, 'time')}, to {count(length, 'step')}."]
    if extra:
        words.append(f"The next doubling was discarded after {count(extra, 'step')}.")
    ending = "It reached max_depth." if step.exhausted else "It made a U-turn."
    return (
        f"{' '.join(words if kept else ['The trajectory ended at its first step.'])} "
        f"{trajectory_end(step, say) or ending} The draw is {say(step.position)}, with energy "
        f"error {number(note(step, 'energy_error'))}."
    )
