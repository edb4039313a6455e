"""Whatever takes a target takes each form of one, and the keywords that complete a function."""

import sys

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers
from mcmc_widgets.run import analysis_of
from tests.agreement import sampled

SETTINGS = {"seed": 1, "step_size": 0.5}


def by_sample(target, **keywords):
    return [sampled(target, samplers.mala, draws=30, warmup=0, chains=1, **SETTINGS, **keywords)]


def by_explore(target, **keywords):
    explorer = mw.explore(target, samplers.mala, **SETTINGS, **keywords)
    explorer.advance(30)
    return [explorer.run]


def by_compare(target, **keywords):
    comparison = mw.compare(target, [samplers.mala, samplers.hmc], seed=1, **keywords)
    comparison.advance(200)
    return list(comparison.runs.values())


ENTRIES = [by_sample, by_explore, by_compare]


@pytest.mark.parametrize("entry", ENTRIES)
@pytest.mark.parametrize(
    "bounds", [{"rate": (0, None), "shift": (None, 1)}, [(0, None), (None, 1)]]
)
def test_keywords_make_the_target_that_the_class_would(entry, bounds):
    slopes = []

    def log_density(x, count, mean):
        assert x[0] > 0
        assert x[1] < 1
        return count * np.log(x[0]) - x[0] - (x[1] - mean) ** 2 / 2

    def grad(x, count, mean):
        slopes.append(x)
        return [count / x[0] - 1, mean - x[1]]

    keywords = {"names": ["rate", "shift"], "bounds": bounds, "grad": grad, "args": (2, 0.5)}
    runs = entry(log_density, start=[1, 0], **keywords)
    assert len(slopes) >= sum(run.gradient_evaluations for run in runs) > 0
    for run, same in zip(runs, entry(mw.Target(log_density, [1, 0], **keywords)), strict=True):
        assert run.names == ["rate", "shift"]
        assert np.ptp(run.draws, axis=1).all()
        assert np.array_equal(run.draws, same.draws)


@pytest.mark.parametrize("entry", ENTRIES)
def test_too_few_pairs_of_bounds(entry):
    with pytest.raises(mw.TargetError, match="bounds"):
        entry(lambda x: -x @ x, start=[1, 1], bounds=[(0, None)])


def pymc_model():
    pm = pytest.importorskip("pymc")
    with pm.Model() as model:
        pm.Gamma("rate", 3, 1)
    return model


def numpyro_target():
    numpyro, dist = pytest.importorskip("numpyro"), pytest.importorskip("numpyro.distributions")
    return mw.Target.from_numpyro(lambda shape: numpyro.sample("rate", dist.Gamma(shape, 1.0)), 3.0)


@pytest.mark.integration
@pytest.mark.slow
@pytest.mark.parametrize("make", [pymc_model, numpyro_target])
def test_another_librarys_model(make):
    model = make()
    for entry in ENTRIES:
        for run in entry(model, start={"rate": 0.5}):
            assert run.names == ["rate"]
            assert analysis_of(run).trace["values"][0, 0, 0] == pytest.approx(0.5)
            assert run["rate"].min() > 0
    assert mw.find_map(model).position == pytest.approx([2], abs=1e-4)
    assert mw.check_gradient(model)


def test_a_sampler_given_as_text_is_pointed_to_the_function():
    for call in (mw.explore, mw.sample):
        with pytest.raises(TypeError, match=r"samplers\.hmc"):
            call(mw.targets.banana(), "hmc")


def test_a_target_given_as_text_is_pointed_to_the_function():
    with pytest.raises(mw.TargetError, match=r"targets\.banana\(\)"):
        mw.sample("banana")


def test_annotations_may_name_what_is_not_defined():
    source = """
def log_density(a: Later, b: Later) -> Later:
    return -(a * a + b * b) / 2

def flat(x: Later) -> Later:
    return -x @ x / 2

def curve(x: Later, a: Later):
    return a * x

def walk(target: Later, x, rng, width: Later = 1.0) -> Later:
    while True:
        yield x + width * rng.standard_normal(x.size)
"""
    # Before Python 3.14, only this import puts off the evaluation of annotations.
    prefix, own = "from __future__ import annotations" * (sys.version_info < (3, 14)), {}
    exec(prefix + source, own)
    fit = mw.Fit(own["curve"], [1, 2], [1, 2])
    for function in (own["log_density"], own["flat"]):
        run = sampled(function, own["walk"], start={"a": 0, "b": 0}, fit=fit, draws=10, warmup=0)
        assert run.names == ["a", "b"]
