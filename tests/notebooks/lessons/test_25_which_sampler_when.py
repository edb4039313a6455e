"""What lesson 25 promises."""

import pytest

import mcmc_widgets as mw
from mcmc_widgets import targets
from tests.notebooks.exercises import TOO_FEW, graded, variables

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])


def test_exercises():
    def using(target, sampler):
        return f"draws = mw.sample({target}, samplers.{sampler}, chains=1, warmup=200, seed=1)"

    graded(
        25,
        [
            [(using("wide", each), "takes 100 to judge") for each in ("random_walk", "ula")],
            [(using("apart", each), "too narrow") for each in ("nuts", "random_walk")],
        ],
        other_style=[
            using("wide", "microcanonical"),
            "draws = mw.sample(apart, samplers.nested, chains=1, seed=1)",
        ],
        lazy=[
            ("draws = mw.sample(wide, chains=1, draws=40, seed=1)", TOO_FEW),
            ("draws = mw.sample(apart, samplers.smc, chains=1, draws=50, seed=1)", TOO_FEW),
        ],
    )


def sizes(target, contenders, seed, cost, **options):
    """The ESS of each, scaled to a cost of 10,000."""
    race = mw.compare(target, contenders, seed=seed, **options)
    race.advance(cost)
    return [status["ess"] * 10_000 / cost for status in race.status.values()]


@each_seed
def test_in_two_dimensions_anything_works_and_in_100_the_walk_is_lost(seed):
    names = variables(25)
    low, (walk, *gradients) = (
        sizes(
            targets.gaussian(d), names["contenders"](d), seed, cost, start=names["typical_point"](d)
        )
        for d, cost in [(2, 3000), (100, 10_000)]
    )
    assert max(low) < 3 * min(low)
    assert walk < 15
    assert min(gradients) > 100


@each_seed
def test_nuts_scores_less_on_the_squares(seed):
    names = variables(25)
    of_x, of_square = names["efficiency"](names["contenders"](100)["NUTS"], 100, 300, seed)
    assert of_square < of_x / 2


@each_seed
def test_only_slice_sampling_minds_a_straight_ridge(seed):
    contenders = variables(25)["no_gradient"]
    ridge = sizes(targets.gaussian(2, 0.99), contenders, seed, 10_000)
    circle = sizes(targets.gaussian(2), contenders, seed, 4000)
    slices, adaptive, evolution, stretch = ridge
    assert min(adaptive, evolution) > 2 * stretch > 4 * slices
    assert circle[0] > max(circle) / 2
    assert all(thin > wide / 3 for thin, wide in zip(ridge[1:], circle[1:], strict=True))
