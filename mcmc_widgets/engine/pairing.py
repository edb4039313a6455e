"""Adapt a sampler to a target: decide which coordinates it moves, and what runs if none."""

import functools
from typing import cast

from mcmc_widgets.base.errors import SettingError
from mcmc_widgets.base.limits import MAX_HISTORY_BYTES
from mcmc_widgets.engine import integers
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.model.maps.conditional import ConditionalDensity
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.conditional.blocks import ACCEPTED, Block, Conditionals, blocks_of
from mcmc_widgets.samplers.conditional.gibbs import gibbs
from mcmc_widgets.samplers.discrete.checkerboard import checkerboard
from mcmc_widgets.samplers.discrete.hop import hop
from mcmc_widgets.samplers.protocol.declaration import Sampler

MOVES: dict[str, Sampler] = {"hop": hop, "checkerboard": checkerboard}
"""The default samplers of discrete targets, by the name in `Model.moves`."""


def default_moves(target: Model) -> Sampler:
    """Return the default sampler for a target that has only integer parameters."""
    return MOVES.get(target.moves, gibbs)


def paired(sampler: BoundSampler, target: Model) -> BoundSampler:
    """Return `sampler` adapted to `target`, or raise an error that says why it cannot run.

    If the sampler has no continuous parameter to move, return the target's default sampler.
    """
    if target.space.integers.all() and not sampler.moves_integers:
        sampler.check_target(target)
        if sampler.given:
            raise ValueError(
                f"{sampler.name} moves continuous parameters, and this target has none, so "
                f"{next(iter(sampler.given))} would do nothing. Leave it out."
            )
        sampler = BoundSampler(default_moves(target), {})
    _require_room(sampler, target)
    sampler = _fitted(sampler, target)
    if not (inner := block_samplers(sampler, target)):
        return sampler
    biases = (each.bias(each.settings) for _, each in inner)
    return sampler.changed(
        columns=tuple(dict.fromkeys(ACCEPTED + block.name for block, _ in inner)),
        bias=next(filter(None, biases), ""),
    )


def blocks_given(sampler: BoundSampler, target: Model) -> list[Block]:
    """List the blocks for which the user has given an update."""
    if not (setting := sampler.declaration.blocks):
        return []
    blocks = blocks_of(cast(Conditionals | None, sampler.settings[setting]), target.space)
    return [block for block in blocks if block.method is not None]


def ignores_step_size(sampler: BoundSampler, target: Model) -> bool:
    """Return whether the user gave an update for every block, so `step_size` is unused."""
    return sum(len(block.columns) for block in blocks_given(sampler, target)) == target.dim


def block_samplers(sampler: BoundSampler, target: Model) -> list[tuple[Block, BoundSampler]]:
    """List the samplers that run inside `sampler`, each with its block."""
    found = []
    for block in blocks_given(sampler, target):
        if block.has_sampler:
            inner, given = BoundSampler(block.method, {}), ConditionalDensity(target, block.columns)
            refusal = f"{inner.name} cannot run on the block {block.name}"
            if inner.signature.has_memory or inner.declaration.kind != "markov_chain":
                raise SettingError(
                    f"{refusal}, whose density changes at every sweep. Use a single chain with no "
                    "memory, such as random_walk or nuts."
                )
            if given.space.has_integers and not inner.moves_integers:
                raise SettingError(
                    f"{refusal}, which has integers. Leave those out of conditionals, and they "
                    "get an exact update."
                )
            found.append((block, _fitted(inner, given)))
    return found


def _fitted(sampler: BoundSampler, target: Model) -> BoundSampler:
    sampler.check_target(target)
    if sampler.holds_integers(target):
        return sampler.changed(caption=functools.partial(integers.caption, sampler))
    if target.space.has_integers:  # A change of coordinates would make the integers fractional.
        return sampler.changed(integers="moved", target_accept=None, gradient=False, centred=False)
    return sampler


def _require_room(sampler: BoundSampler, target: Model) -> None:
    points = sampler.declaration.walkers(sampler.settings, target.dim)
    if (size := 8 * points * target.dim) > MAX_HISTORY_BYTES:
        raise ValueError(
            f"One step of {sampler.name}, with {points:,} points in {target.dim:,} dimensions, "
            f"would take {size / 1e6:,.0f} MB, past the limit of "
            f"{MAX_HISTORY_BYTES / 1e6:,.0f} MB. Use fewer particles or walkers."
        )
