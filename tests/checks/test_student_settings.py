"""The settings of a student's sampler, as they are read from its signature."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets.samplers import Range
from tests import students

if TYPE_CHECKING:
    from numpy.random import Generator


def controls(sampler, **settings):
    return mw.explore(mw.targets.gaussian(), sampler, seed=1, **settings).controls


def counted(target, x, rng, n_step=10, num_jump=3, leapfrog_steps=4, step_count=2, width=1):
    for count in (n_step, num_jump, leapfrog_steps, step_count):
        range(count)  # A float would raise.
    yield from students.walk(target, x, rng, width)


def test_a_count_stays_whole_whatever_else_is_in_its_name():
    values = {name: each.value for name, each in controls(counted, n_step=5, width=2).items()}
    assert [name for name, value in values.items() if isinstance(value, float)] == ["width"]
    assert mw.check_sampler(counted, target=mw.targets.gaussian(1), n_step=5)


def postponed(target, x, rng: Generator, df: Annotated[float, Range(1, 30)] = 3.0):
    return students.walk(target, x, rng)


def nested():
    from mcmc_widgets.samplers import Range as Ends

    def local(target, x, rng, df: Annotated[float, Range(1, 30)] = 3.0, other: Ends = 1.0):
        return students.walk(target, x, rng)

    return local


@pytest.mark.parametrize("sampler", [postponed, nested()])
def test_a_range_is_read_from_a_postponed_annotation(sampler):
    slider = controls(sampler)["df"]
    slider.value = 1e6
    assert slider.value == pytest.approx(30)


def shares(target, x, rng, rho=0.9, cool=0.995, cooling_rate=0.99, beta=0.5, step_size=0.9):
    return students.walk(target, x, rng, step_size)


def test_a_share_stays_below_one_and_a_length_does_not():
    tops = {}
    for name, slider in controls(shares).items():
        slider.value = 1e6
        tops[name] = slider.value
    assert [name for name, top in tops.items() if top > 1] == ["step_size"]


def overshoots(target, x, rng):
    while True:
        yield x - 100


def runs_off(target, x, rng):
    while True:
        x = 1e6 * x
        yield x


@pytest.mark.parametrize(
    ("sampler", "words"), [(overshoots, "Refuse a proposal"), (runs_off, "Look at the formula")]
)
def test_a_sampler_with_no_step_is_not_told_to_shorten_it(sampler, words):
    report = str(mw.check_sampler(sampler, target=stats.expon()))
    assert words in report
    assert "MALA" not in report
