"""Derived columns: as if worked out one draw at a time, and harmless to the rest of the run."""

import math

import numpy as np
import pytest
from scipy import special

import mcmc_widgets as mw
from mcmc_widgets import targets
from mcmc_widgets.trace.derived.derive import derive
from mcmc_widgets.trace.derived.elementwise import all_at_once
from tests.agreement import sampled
from tests.diagnostics.shapes import Noise, run_of

WEIGHTS = np.array([1.0, 2.0, 3.0, 4.0])


def derived(run, **functions):
    return mw.Run(derive(run.trace, run.start, **functions), run.start)


@pytest.fixture(scope="module")
def run():
    noise = Noise()  # As many entries as chains and draws, so that a wrong axis would fit.
    return run_of(a=noise()[:, :4], v=noise(4)[:, :4], m=noise(4, 4)[:, :4])


AT_ONCE = [
    lambda a, v, m: -a / v[0],
    lambda a, v, m: a * v + WEIGHTS,
    lambda a, v, m: v - v.mean(),
    lambda a, v, m: np.sum(m * v) + np.max(v[1:]),
    lambda a, v, m: special.expit(m[:, 1] + m[..., ::-1][0]) > 0.5,
    lambda a, v, m: np.exp(a) * m[[0, 2], [1, 3]],
]
ONE_BY_ONE = [
    lambda a, v, m: a if a > 0 else 0,
    lambda a, v, m: math.exp(a),
    lambda a, v, m: m @ v,
    lambda a, v, m: m.sum(axis=0),
    lambda a, v, m: np.sort(v) / len(v),
    lambda a, v, m: [a, max(v)],
    lambda a, v, m: np.ndim(a) + a,
    lambda a, v, m: 1,
]


@pytest.mark.parametrize("function", AT_ONCE + ONE_BY_ONE)
def test_it_acts_as_if_called_on_one_draw_at_a_time(run, function):
    a, v, m = (run[name].reshape(16, *run[name].shape[2:]) for name in "avm")
    expected = np.array(list(map(function, a, v, m)), float)
    got = derived(run, y=function)["y"]
    np.testing.assert_allclose(got.reshape(expected.shape), expected, rtol=1e-12)
    assert got.shape[2:] == expected.shape[1:]
    assert (all_at_once(function, {"a": a, "v": v, "m": m}) is not None) == (function in AT_ONCE)


def test_each_draw_gets_its_own_random_numbers(run):
    rng = np.random.default_rng(0)
    assert len(np.unique(derived(run, y=lambda a: 0 * a + rng.normal())["y"])) == 16


def test_a_function_may_use_what_was_derived_before_and_cannot_change_the_draws(run):
    def doubled(v):
        v *= 2
        return v

    before = run.draws.copy()
    more = derived(run, b=doubled, c=lambda b: b[0] + 1)
    np.testing.assert_array_equal(more["c"], 2 * run["v"][..., 0] + 1)
    np.testing.assert_array_equal(more.draws[..., :21], before)
    np.testing.assert_array_equal(run.draws, before)


@pytest.mark.parametrize(
    ("functions", "words"),
    [
        ({"v": lambda a: a}, "already a parameter named 'v'"),
        ({"y": lambda b: b}, "'b', which is not a parameter"),
        ({"y": lambda a: math.log(a)}, "y raised ValueError.* at a=-"),
        ({"y": lambda a: None}, "y must be real numbers"),
        ({"y": lambda v: np.append(v[v > 0], 1)}, "y has the shape"),
        ({"y": 3}, "y must be a function"),
    ],
)
def test_a_bad_function_is_named(run, functions, words):
    with pytest.raises((mw.TargetError, TypeError), match=words):
        derived(run, **functions)


def test_an_error_at_a_point_that_is_no_draw_is_not_the_users():
    run = mw.Run.from_draws(np.linspace(-1, 10, 100), ["a"]).discard(20)
    more = derived(run, y=lambda a: math.log(a))
    assert np.isfinite(more["y"]).all()
    assert np.isnan(more.trace["values"][0, 0, -1])


def test_findings_divergences_and_replays_survive():
    run = sampled(targets.funnel(), draws=300, warmup=200, chains=2)
    more = derived(run, width=lambda v: np.exp(v / 2), fixed=lambda: 1)
    assert [f.code for f in more.diagnose()] == [f.code for f in run.diagnose()]
    assert more.diagnose()[0].parameters[0] == "v"
    marks = more._analysis.divergences.values
    np.testing.assert_allclose(marks[:, 2], np.exp(marks[:, run.names.index("v")] / 2))
    explorers = [each.explore(axes=run.names) for each in (run, more)]
    for explorer in explorers:
        explorer.seek(120)
        explorer.figure()
    assert explorers[0].status["divergences"] == explorers[1].status["divergences"]
