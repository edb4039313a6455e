"""What lesson 5 promises."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import targets
from tests.notebooks.exercises import graded, variables

pytestmark = pytest.mark.slow
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])

KING = """
def next_island(k, rng):
    proposal = {}
    if not 1 <= proposal <= 10:
        return k
    return proposal if rng.random() < {} else k
"""
COIN = "k + (1 if rng.random() < 0.5 else -1)"
RIGHT = KING.format(COIN, "proposal / k")


def test_exercises():
    graded(
        5,
        [
            [
                ("matrix = [[0.4, 0.6], [0.6, 0.4]]", "shifted"),
                ("matrix = [[0.4, 0.2], [0.6, 0.8]]", "transposed"),
                ("matrix = [[0.25, 0.75], [0.25, 0.75]]", "wet_after_dry is shifted"),
            ],
            [
                (
                    KING.format(f"2 if k == 1 else 9 if k == 10 else {COIN}", "proposal / k"),
                    "shifted|narrow|shape",
                ),
                (KING.format(COIN, "k / proposal"), "shifted"),
                (KING.format(f"({COIN} - 1) % 10 + 1", "proposal / k"), "or a neighbour"),
                (RIGHT.replace("<= 10", "<= 11"), "k=11. Refuse a proposal that is outside"),
                (RIGHT.replace("return k", "return"), "returned None"),
            ],
        ],
        other_style=[
            "matrix = np.array([[2, 3], [1, 4]]) / 5",
            KING.format("k + rng.choice([-1, 1])", "min(1, proposal / k)"),
        ],
        lazy=[
            ("matrix = np.eye(2)", "shifted|never moves"),
            ("def next_island(k, rng): return k", "never moves"),
        ],
    )


@each_seed
def test_the_weather_settles(seed):
    days = mw.markov_chain(variables(5)["weather"], start=2, seed=seed)
    days.advance(5000)
    assert days.stationary.round(2).tolist() == [0.56, 0.25, 0.19]
    summary = days.run.summary().iloc[0]
    assert abs(summary["mean"] - days.stationary @ [0, 1, 2]) < 4 * summary["mcse_mean"]


@pytest.mark.parametrize(
    ("stay", "found", "after_ten"),
    [(0, ["periodic"], [0.5, 0, 0.5, 0]), (0.2, [], [0.25] * 4), (1, ["reducible"], [1, 0, 0, 0])],
)
def test_only_an_ergodic_ring_settles(stay, found, after_ten):
    crowd = mw.markov_chain(variables(5)["ring"](stay), chains=500, seed=1)
    crowd.advance(10)
    assert np.allclose(crowd.distribution(10), after_ten, atol=0.002)
    codes = [finding.code for finding in crowd.run.diagnose()]
    assert [code for code in codes if code in ("periodic", "reducible")] == found


@each_seed
def test_the_king_visits_in_proportion(seed):
    run = mw.sample(targets.islands(), draws=2500, seed=seed, progress=False)
    assert mw.check_draws(run, targets.islands())
    ess = run.summary().loc["k", "ess_bulk"]
    assert abs(run.acceptance_rate - 0.84) < 4 * np.sqrt(0.84 * 0.16 / ess)
