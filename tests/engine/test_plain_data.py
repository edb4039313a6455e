"""Any run pickles, and a copy that has its target goes on as the original would have."""

import copy
import pickle
import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.engine.batch.plan import planned
from mcmc_widgets.engine.bound_sampler import BUILT_IN, BoundSampler
from mcmc_widgets.model.calling.guarded import GuardedModel
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.model.space import TransformedSpace
from tests import students
from tests.agreement import sampled
from tests.models import normal

pytestmark = pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")
SMALL = {
    "rejection": {"tolerance": 100},
    "smc": {"particles": 60},
    "nested": {"live": 30},
    "svgd": {"particles": 10, "n_steps": 10},
    "advi": {"n_steps": 30},
    "annealed_langevin": {"particles": 10, "n_steps": 20},
}


def pickled(run):
    return pickle.loads(pickle.dumps(run))


def assert_same(one, other):
    assert np.array_equal(one.draws, other.draws)
    assert one.summary().equals(other.summary())
    assert one.log_evidence == other.log_evidence
    assert one.divergences == other.divergences
    assert [each.code for each in one.diagnose()] == [each.code for each in other.diagnose()]


def short(target, sampler, draws=20, **options):
    small = SMALL.get(getattr(sampler, "__name__", ""), {})
    return sampled(target, sampler, draws=draws, **{"chains": 2, "warmup": 30} | small | options)


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_sampler_goes_on_from_a_pickle(name):
    sampler = BUILT_IN[name]
    suitable = (build() for build in (targets.normal_mean, targets.gaussian))
    target = next(t for t in suitable if not BoundSampler(sampler, {}).refusal(as_model(t)))
    run = short(target, sampler)
    loaded = pickled(run)
    assert_same(loaded, run)
    assert np.array_equal(loaded.extend(15).draws, short(target, sampler, 35).draws)


@pytest.mark.parametrize("duplicate", [pickled, copy.copy, copy.deepcopy])
@pytest.mark.parametrize(
    ("build", "sampler", "options"),
    [
        (targets.funnel, samplers.nuts, {"step_size": 1, "thin": 3}),
        (targets.banana, students.walk, {}),
        (targets.coal_mining, samplers.mala, {}),
        (targets.funnel, samplers.nuts, {"warmup": 150, "chains": 1}),
    ],
    ids=["thinned divergences", "a generator with no state", "integers", "a nonlinear map"],
)
def test_a_copy_is_extended_to_the_unbroken_run(duplicate, build, sampler, options):
    run, whole = (short(build(), sampler, draws, **options) for draws in (20, 50))
    longer = duplicate(duplicate(run).extend(10)).extend(20)
    assert_same(longer, whole)
    assert longer.acceptance_rate == whole.acceptance_rate
    assert np.array_equal(longer.diverged.draw, whole.diverged.draw)


def test_a_lambda_is_left_out_of_a_pickle_but_not_of_a_copy():
    run = short(lambda x: -x @ x, None, start=[1, 1])
    assert_same(pickled(run), run)
    with pytest.raises(TypeError, match="extend"):
        pickled(run).extend(5)
    assert np.array_equal(copy.deepcopy(run).extend(5).draws, run.extend(5).draws)


def test_a_setting_that_pickle_cannot_hold_costs_no_number():
    lock = threading.Lock()

    def locked(target, x, rng, lock):
        yield from students.walk(target, x, rng)

    run = short(targets.banana(), locked, lock=lock)
    assert_same(pickled(run), run)


@pytest.mark.parametrize("name", ["nuts", "stretch", "importance", "smc", "nested", "advi"])
def test_values_that_a_lambda_makes_from_the_position_survive(name):
    space = TransformedSpace(
        ["a", "b"], ["a", "b", "ratio"], lambda x: np.r_[x, np.exp(x[0] - x[1])], lambda x: 0.0
    )
    model = GuardedModel(as_model(mw.Target(normal, [0, 0])).functions, space, np.zeros(2))
    run = short(model, BUILT_IN[name])
    loaded = pickled(run)
    assert loaded.names == ["a", "b", "ratio"]
    assert_same(loaded, run)


def test_a_pickle_holds_the_draws_once():
    run = sampled(targets.gaussian(50), samplers.random_walk, step_size=0.3, warmup=0, draws=500)
    assert len(pickle.dumps(run)) < 1.5 * run.draws.nbytes


def test_an_explorers_run_pickles():
    explorer = mw.explore(lambda x: -x @ x, start=[0, 0], seed=1)
    explorer.advance(50)
    assert_same(pickled(explorer.run), explorer.run)


def batch_of(sampler, thin):
    bound = BoundSampler(sampler, {})
    return planned(BANANA, bound, None, chains=3, warmup=40, thin=thin, seed=1)


BANANA = as_model(targets.banana())


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.sampled_from([samplers.random_walk, samplers.adaptive_metropolis, students.walk]),
    st.integers(1, 3),
    st.lists(st.integers(0, 12), min_size=3, max_size=3),
)
def test_chains_of_any_lengths_are_cut_to_the_shortest_and_lose_nothing(sampler, thin, lengths):
    whole, batch = batch_of(sampler, thin), batch_of(sampler, thin)
    whole.run(15)
    batch.reserve(15)
    for chain, length in zip(batch.chains, lengths, strict=True):
        chain.advance(1)
        chain.run(length)
    trace, begun = batch.trace(), [length for length in lengths if length]
    assert trace.chains == (len(begun) or 3)
    assert trace.segment.tuning if not begun else trace.steps - 40 == min(begun)
    resumed = type(batch).resumed(pickled(batch.paused(trace)), trace, 15)
    resumed.run(15)
    assert np.array_equal(resumed.trace()["position"], whole.trace()["position"])


@pytest.mark.parametrize("name", ["smc", "nested"])
@pytest.mark.parametrize("share", [0, 0.4, 0.85])
def test_an_interrupted_population_loses_no_chain(name, share):
    calls, stop_at = [], []

    def log_likelihood(x, rows):
        calls.append(0)
        if [len(calls)] == stop_at:
            raise KeyboardInterrupt
        return -10 * (rows - x[0]) ** 2

    target = mw.Target.from_data(
        normal, log_likelihood, [1.0], start=0, sample_prior=lambda rng: rng.normal()
    )
    whole = short(target, BUILT_IN[name], chains=4)
    # After 100 calls, some chains have taken a step and others have not.
    stop_at.append(len(calls) + 100 + round(share * whole.evaluations))
    broken = short(target, BUILT_IN[name], chains=4)
    assert broken.log_evidence is None
    mended = broken.extend(10)
    assert len(mended.draws) == 4
    assert mended.log_evidence == whole.log_evidence


@pytest.mark.integration
def test_a_run_of_a_pymc_model_pickles():
    pm = pytest.importorskip("pymc")
    with pm.Model() as model:
        pm.Dirichlet("shares", np.ones(3))
    run = short(model, None)
    assert_same(pickled(run), run)
