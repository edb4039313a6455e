"""The No-U-Turn Sampler."""

import math
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.model.arrays import Vector
from mcmc_widgets.model.target import Target
from mcmc_widgets.samplers.declaration import declare
from mcmc_widgets.samplers.leapfrog import DIVERGENCE, SOUND, Particle, at_rest, leapfrog, met_wall
from mcmc_widgets.samplers.settings import Range
from mcmc_widgets.samplers.step import Step
from mcmc_widgets.samplers.words import Say, count, number, trajectory_end


def caption(step: Step, say: Say) -> str:
    assert step.stages is not None
    assert step.notes is not None
    ending = "It reached max_depth." if step.exhausted else "Then it turned back on itself."
    return (
        f"The trajectory doubled {count(max(step.stages), 'time')}, to "
        f"{count(len(step.stages) - 1, 'step')}. {trajectory_end(step, say) or ending} Chose "
        f"{say(step.position)} from it, with energy error {number(step.notes['energy_error'])}."
    )


@declare(
    gradient=True,
    target_accept=0.8,
    step_size=lambda p: 0.6 * p.width / p.dim**0.25,
    caption=caption,
)
def nuts(
    target: Target,
    x: Vector,
    rng: Generator,
    *,
    step_size: float = 0.25,
    max_depth: Annotated[int, Range(1, 12)] = 10,
) -> Iterator[Step]:
    """Double a trajectory, forwards or backwards, until it turns; then choose a point from it.

    Hoffman and Gelman (2014), with the multinomial choice of Betancourt (2017).

    Examples
    --------
    >>> step = next(nuts(targets.banana(), [0, 0], np.random.default_rng(1), max_depth=2))
    >>> sorted(step.stages)
    [0, 1, 2, 2]
    """
    here = at_rest(target, x)
    while True:
        start = here = here.kicked(rng)
        builder = Builder(target, rng, start)
        tree, heading = Tree(start, start, start, 0.0, start.momentum), 1
        path, stages, exhausted = [start.position], [0], False
        for depth in range(max_depth):
            direction = 1 if rng.random() < 0.5 else -1
            if direction != heading:
                tree, heading = Tree(tree.last, tree.first, *tree[2:]), direction
                path.reverse()
                stages.reverse()
            new = builder.grow(tree.last, direction * step_size, depth, path)
            stages += [depth + 1] * (len(path) - len(stages))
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
        marked = builder.sound if builder.divergent else here
        yield Step(
            here.position, here.log_density, marked.position,
            here is not start, builder.accept_sum / (len(path) - 1), np.array(path),
            builder.divergent, stages=stages, blocked=builder.blocked, exhausted=exhausted,
            arrows={"momentum": 2 * step_size * start.momentum},
            notes={"energy_error": here.energy - builder.energy},
        )  # fmt: skip


class Tree(NamedTuple):
    """A stretch of trajectory. It grows at its `last` end."""

    first: Particle
    last: Particle
    chosen: Particle
    log_weight: float
    """The log of the sum of `exp(-energy error)` over its points."""
    momentum: Vector
    """Summed over its points."""


def join(old: Tree, new: Tree, chosen: Particle) -> tuple[Tree, bool]:
    """Put `new` on the end of `old`, and say whether the result has turned back."""
    momentum = old.momentum + new.momentum
    turned = turns(old.first, new.last, momentum)
    if not turned and old.first is not old.last:
        # A U-turn can also hide across the seam, with neither half nor the whole showing it.
        turned = turns(old.first, new.first, old.momentum + new.first.momentum) or turns(
            old.last, new.last, new.momentum + old.last.momentum
        )
    tree = Tree(old.first, new.last, chosen, log_sum(old.log_weight, new.log_weight), momentum)
    return tree, turned


def turns(first: Particle, last: Particle, momentum: Vector) -> bool:
    """Whether going on at either end would bring the two ends closer."""
    return bool(momentum.dot(first.momentum) <= 0 or momentum.dot(last.momentum) <= 0)


def log_sum(a: float, b: float) -> float:
    return max(a, b) + math.log1p(math.exp(-abs(a - b)))


class Builder:
    """Grows the subtrees of one trajectory, and keeps count of how that went."""

    def __init__(self, target: Target, rng: Generator, start: Particle) -> None:
        self.target, self.rng, self.energy, self.sound = target, rng, start.energy, start
        self.accept_sum, self.divergent, self.blocked = 0.0, False, False

    def grow(self, edge: Particle, step: float, depth: int, path: list[Vector]) -> Tree | None:
        """`2 ** depth` steps on from `edge`, or None if they turn, diverge or meet a wall."""
        if depth == 0:
            particle = leapfrog(self.target, edge, step)
            path.append(particle.position)
            error = particle.energy - self.energy
            if not error < DIVERGENCE:
                self.blocked = met_wall(self.target, edge, particle, step)
                self.divergent = not self.blocked
                self.sound = edge if edge.energy - self.energy < SOUND else self.sound
                # A step of any size ends at a wall sooner or later: that is only half its fault.
                self.accept_sum += self.blocked / 2
                return None
            self.sound = particle if error < SOUND else self.sound
            self.accept_sum += math.exp(-error) if error > 0 else 1.0
            return Tree(particle, particle, particle, -error, particle.momentum)
        old = self.grow(edge, step, depth - 1, path)
        new = old and self.grow(old.last, step, depth - 1, path)
        if old is None or new is None:
            return None
        share = math.exp(new.log_weight - log_sum(old.log_weight, new.log_weight))
        tree, turned = join(old, new, new.chosen if self.rng.random() < share else old.chosen)
        return None if turned else tree
