"""What lesson 24 promises."""

import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.notebooks.course import lesson
from tests.notebooks.exercises import BORROWED, graded, run, variables

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])


def test_exercises():
    barker, slicer = lesson(24).solutions
    backwards = barker.replace("target(proposal) - target(x)", "target(x) - target(proposal)")
    only_accepted = barker.replace("        yield x", "            yield x")
    metropolis = "def my_slice(target, x, rng, step_size=1.0):\n"
    metropolis += "    yield from box_walk(target, x, rng, step_size)"
    half_height = slicer.replace("np.log(rng.random())", "np.log(0.5)")
    graded(
        24,
        [
            [
                (backwards, "too wide"),
                (only_accepted, "too wide|too narrow|wrong shape"),
                (barker.replace("expit(", "np.exp("), "another sampler"),
            ],
            [(metropolis, "another sampler"), (half_height, "too narrow|wrong shape")],
        ],
        other_style=[
            barker.replace("rng.random() < expit(", "rng.logistic() < ("),
            slicer.replace("+ np.log(rng.random())", "- rng.exponential()"),
        ],
        lazy=[("barker = pick_of_two", BORROWED), ("my_slice = samplers.slice_sampling", BORROWED)],
    )


def chain(target, sampler, seed, draws, **settings):
    options = {"chains": 1, "warmup": 0, "seed": seed, "progress": False}
    return mw.sample(target, sampler, draws=draws, **options, **settings)


def ess(result):
    return result.summary()["ess_bulk"].min()


@each_seed
def test_the_middle_width_is_best(seed):
    walk = variables(24)["box_walk"]
    timid, fair, bold = (chain(targets.banana(), walk, seed, 6000, width=w) for w in (0.1, 3, 30))
    assert timid.acceptance_rate > 0.85
    assert round(fair.acceptance_rate, 1) == 0.2
    assert bold.acceptance_rate < 0.01
    assert ess(fair) > max(ess(timid), ess(bold))


@each_seed
def test_tuning_makes_the_ess_on_the_ridge_many_times_as_large(seed):
    names = variables(24)
    ridge = names["thin_ridge"]
    tuned = mw.sample(
        ridge, names["tuned_box_walk"], chains=1, draws=2000, seed=seed, progress=False
    )
    assert ess(tuned) > 4 * ess(chain(ridge, names["box_walk"], seed, 2000))


@each_seed
def test_barker_has_a_lower_ess_than_metropolis(seed):
    names = variables(24)
    run(lesson(24).solutions[0], names)
    barker, metropolis = (
        ess(chain(targets.gaussian(1), sampler, seed, 10_000, step_size=2.4))
        for sampler in (names["barker"], samplers.random_walk)
    )
    assert barker < metropolis
