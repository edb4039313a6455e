"""Derived columns: as if worked out one draw at a time, and harmless to the rest of the run."""

import math
import pickle

import numpy as np
import pytest
from scipy import special

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.run import analysis_of
from tests.agreement import sampled
from tests.diagnostics.shapes import Noise, run_of
from tests.models import normal

WEIGHTS = np.array([1.0, 2.0, 3.0, 4.0])


@pytest.fixture(scope="module")
def run():
    noise = Noise()  # As many entries as chains and draws, so that a wrong axis would fit.
    return run_of(a=noise()[:, :4], v=noise(4)[:, :4], m=noise(4, 4)[:, :4])


FUNCTIONS = [
    lambda a, v, m: -a / v[0],
    lambda a, v, m: a * v + WEIGHTS,
    lambda a, v, m: v - v.mean(),
    lambda a, v, m: np.sum(m * v) + np.max(v[1:]),
    lambda a, v, m: special.expit(m[:, 1] + m[..., ::-1][0]) > 0.5,
    lambda a, v, m: np.exp(a) * m[[0, 2], [1, 3]],
    lambda a, v, m: a if a > 0 else 0,
    lambda a, v, m: math.exp(a),
    lambda a, v, m: m @ v,
    lambda a, v, m: m.sum(axis=0),
    lambda a, v, m: np.sort(v) / len(v),
    lambda a, v, m: [a, max(v)],
    lambda a, v, m: np.ndim(a) + a,
    lambda a, v, m: 1,
]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_it_acts_as_if_called_on_one_draw_at_a_time(run, function):
    a, v, m = (run[name].reshape(16, *run[name].shape[2:]) for name in "avm")
    expected = np.array(list(map(function, a, v, m)), float)
    got = run.derive(y=function)["y"]
    np.testing.assert_allclose(got.reshape(expected.shape), expected, rtol=1e-12)
    assert got.shape[2:] == expected.shape[1:]


def test_each_draw_gets_its_own_random_numbers(run):
    rng = np.random.default_rng(0)
    assert len(np.unique(run.derive(y=lambda a: 0 * a + rng.normal())["y"])) == 16


def test_a_function_may_use_what_was_derived_before_and_cannot_change_the_draws(run):
    def doubled(v):
        v *= 2
        return v

    before = run.draws.copy()
    more = run.derive(b=doubled, c=lambda b: b[0] + 1)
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
        ({"y": lambda v: np.append(v[v > 0], 1)}, "y must have the shape"),
        ({"y": 3}, "y must be a function"),
    ],
)
def test_a_bad_function_is_named(run, functions, words):
    with pytest.raises((mw.TargetError, TypeError), match=words):
        run.derive(**functions)


def test_an_error_at_a_point_that_is_no_draw_is_not_the_users():
    run = mw.Run.from_draws(np.linspace(-1, 10, 100), ["a"]).discard(20)
    more = run.derive(y=lambda a: math.log(a))
    assert np.isfinite(more["y"]).all()
    assert np.isnan(analysis_of(more).trace["values"][0, 0, -1])


def test_findings_divergences_and_replays_survive():
    run = sampled(targets.funnel(), draws=300, warmup=200, chains=2, step_size=0.9)
    more = run.derive(width=lambda v: np.exp(v / 2), fixed=lambda: 1)
    assert [f.code for f in more.diagnose()] == [f.code for f in run.diagnose()]
    assert more.diagnose()[0].parameters[0] == "v"
    marks = analysis_of(more).divergences.values
    np.testing.assert_allclose(marks[:, 2], np.exp(marks[:, run.names.index("v")] / 2))
    explorers = [each.explore(axes=run.names) for each in (run, more)]
    for explorer in explorers:
        explorer.seek(120)
        explorer.figure()
    assert explorers[0].status["divergences"] == explorers[1].status["divergences"]


def test_integers_behave_as_pythons_do():
    run = sampled(
        lambda j, k: 0.0,
        start={"j": 2, "k": 45},
        integers={"j": (0, 3), "k": (38, 45)},
        draws=50,
        warmup=0,
    )
    j, k = run["j"], run["k"]
    more = run.derive(
        n=lambda j, k: (j > 1) + (k > 40), big=lambda k: 10**k / 1e40, huge=lambda k: 3**k
    )
    np.testing.assert_array_equal(more["n"], 1 * (j > 1) + 1 * (k > 40))
    assert more["n"].max() == 2
    np.testing.assert_allclose(more["big"], 10 ** (k - 40))
    np.testing.assert_allclose(more["huge"], 3**k)


SAMPLERS = [
    samplers.random_walk,
    samplers.stretch,
    samplers.importance,
    samplers.smc,
    samplers.advi,
]


@pytest.fixture(scope="module", params=SAMPLERS)
def small(request):
    return sampled(normal, request.param, start={"a": 0}, draws=30, warmup=20, chains=2)


def test_a_function_is_called_when_it_is_given(small):
    run = small
    for c in (0, 10, 20):
        run = run.derive(**{f"a{c}": lambda a: a + c})  # noqa: B023
    for copied in (run, pickle.loads(pickle.dumps(run))):
        for c in (0, 10, 20):
            np.testing.assert_allclose(copied[f"a{c}"], small["a"] + c)
            assert copied.summary()["mean"][f"a{c}"] == pytest.approx(small["a"].mean() + c)


def test_showing_a_run_does_not_call_its_functions(small):
    calls = []
    run = small.derive(b=lambda a: calls.append(a) or a)
    calls.clear()
    run._repr_html_(), run.summary(), run.diagnose(), run.weighted, run.draws
    assert calls == []


@pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")
def test_extend_refuses_a_function_that_has_changed(small):
    cut = [0.0]
    run = small.derive(above=lambda a: a > cut[0])
    longer = run.extend(10)
    np.testing.assert_array_equal(longer["above"], longer["a"] > 0)
    cut[0] = 0.5
    with pytest.raises(mw.TargetError, match="above no longer gives its old values"):
        run.extend(10)


@pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")
def test_extend_keeps_the_old_values_of_a_random_function():
    rng = np.random.default_rng(0)
    run = sampled(normal, samplers.random_walk, start={"a": 0}, draws=30, warmup=20)
    run = run.discard(5).derive(y=lambda a: rng.normal(a)).select([1, 2])
    longer = run.extend(10)
    np.testing.assert_array_equal(longer["y"][:, :25], run["y"])
    assert len(np.unique(longer["y"])) == 2 * 35


@pytest.mark.parametrize("shape", [(10**6,), (1000, 1000)])
def test_a_quantity_too_wide_for_memory_is_refused_at_once(shape):
    with pytest.raises(ValueError, match="1,000,000 entries a draw"):
        run_of(a=Noise()()).derive(y=lambda a: np.full(shape, a))
