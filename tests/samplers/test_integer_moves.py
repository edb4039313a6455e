"""Each update of an integer leaves its distribution as it is, and a broken one does not."""

import inspect

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.model.target import model_of
from mcmc_widgets.samplers.discrete import checkerboard, hop, redraw

CHAINS = 6000
FALSE_ALARM = 1e-4
VALUES = np.arange(60)
MASSES = np.where(VALUES % 13 < 2, 8.0, 0.05) * (1 + VALUES / 10) * np.where(VALUES > 40, 4, 1)
MASSES[20:36] = 6
MASSES /= MASSES.sum()
"""Lumpy, so that a slice is in several pieces of unequal length."""


def variant(module, right, wrong):
    """The names of `module`, had its source said `wrong` in place of `right`."""
    source, names = inspect.getsource(module), {}
    assert right in source
    exec(source.replace(right, wrong), names)
    return names


def p_value(names, update):
    """Of exact draws after one update, which most of them must not sit out."""
    target = model_of(mw.Target(lambda x: np.log(MASSES[int(x[0])]), 0, integers={"x": (0, 59)}))
    rng, values = np.random.default_rng(0), range(60)
    log_mass = names["LogMasses"](target, np.zeros(1), 0, 0, 59)
    moves = {
        "listed_draw": lambda k: names[update](
            lambda x: log_mass[x[0]], np.array([k]), log_mass[k], 0, values, rng
        )[0],
        "doubling_slice": lambda k: names[update](log_mass, k, 2, rng),
    }
    move = moves.get(update, lambda k: names[update](log_mass, k, values, rng))
    before = rng.choice(VALUES, CHAINS, p=MASSES)
    after = np.array([move(move(move(k))) for k in before.tolist()])
    assert (after != before).mean() > 0.5
    lumps = np.unique(np.cumsum(np.r_[0, np.diff(MASSES > 0.002)]), return_inverse=True)[1]
    tables = [(np.bincount(after, minlength=60), MASSES)]
    tables += [tuple(np.bincount(lumps, each) for each in tables[0])]
    return min(stats.chisquare(seen, CHAINS * right).pvalue for seen, right in tables)


@pytest.mark.parametrize(
    ("update", "right", "wrong"),
    [
        ("listed_draw", "+ rng.gumbel()", "- rng.gumbel()"),
        ("bounded_draw", "log_mass[k] - rng.standard_exponential()", "log_mass[k] - rng.random()"),
        ("tabulated_jump", "(log_ratio + log_hastings)", "log_ratio"),
        ("doubling_slice", " and could_return(new, *bracket)", ""),
    ],
)
@pytest.mark.slow
def test_an_update_is_invariant_and_its_broken_variant_is_not(update, right, wrong):
    assert p_value(vars(redraw), update) > FALSE_ALARM
    assert p_value(variant(redraw, right, wrong), update) < FALSE_ALARM


@pytest.mark.slow
def test_an_island_walk_needs_a_hastings_ratio_to_reflect():
    def reflecting(target, x, rng, hastings=False):
        while True:
            proposal = x + (1 if x[0] == 1 else -1 if x[0] == 10 else rng.choice([-1, 1]))
            ways = [1 if k[0] in (1, 10) else 2 for k in (x, proposal)]
            ratio = np.exp(target(proposal) - target(x)) * (ways[0] / ways[1]) ** hastings
            x = proposal if rng.random() < ratio else x
            yield x

    assert not mw.check_sampler(reflecting, target=targets.islands())
    assert mw.check_sampler(reflecting, target=targets.islands(), hastings=True)


def test_hops_are_invariant_only_on_a_ring():
    assert mw.check_sampler(hop.hop, target=targets.islands())
    biased = variant(hop, "rng.random() < 0.5", "rng.random() < 0.6")["hop"]
    assert not mw.check_sampler(biased, target=targets.islands())


@pytest.mark.parametrize("size", [3, 4])
def test_a_checkerboard_sweep_is_invariant_and_all_spins_at_once_is_not(size):
    target, rng = model_of(targets.ising(size, 0.35)), np.random.default_rng(0)
    starts = target.exact.draw(rng, 1000)

    def energy_change(sweep):
        change = [next(sweep.unchecked(target, x, rng)).log_density - target(x) for x in starts]
        assert np.count_nonzero(change) > 300
        return stats.ttest_1samp(change, 0).pvalue

    at_once = variant(checkerboard, "= colouring(shape)", "= [np.ones(shape, bool)]")
    assert energy_change(checkerboard.checkerboard) > FALSE_ALARM
    assert energy_change(at_once["checkerboard"]) < FALSE_ALARM


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sampler", "target", "right"),
    [
        (samplers.random_walk, targets.coal_mining(), True),
        (samplers.gibbs, stats.poisson(4), True),
        (samplers.ula, targets.coal_mining(), False),
    ],
)
def test_check_sampler_takes_targets_with_integers(sampler, target, right):
    settings = {} if right else {"step_size": 0.008}
    assert bool(mw.check_sampler(sampler, target=target, **settings)) is right
