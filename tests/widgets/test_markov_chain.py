import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets.model.finite_chain import FiniteChain
from tests.view.charts.marks import drawing_of, marks_of, points_of

NAMES = ["sunny", "cloudy", "rainy"]
WEATHER = np.array([[0.7, 0.2, 0.1], [0.3, 0.4, 0.3], [0.0, 0.6, 0.4]])
RUIN = [[1, 0, 0, 0], [0.5, 0, 0.5, 0], [0, 0.5, 0, 0.5], [0, 0, 0, 1]]


def test_the_islands_as_a_matrix():
    k = np.arange(1, 11)
    matrix = sum(np.roll(np.eye(10), way, 1) for way in (1, -1)) * np.minimum(k / k[:, None], 1) / 2
    chain = mw.markov_chain(matrix + np.diag(1 - matrix.sum(axis=1)), states=k, start="5")
    assert chain.stationary == pytest.approx(k / 55)
    distances = [abs(chain.distribution(n) - chain.stationary).sum() / 2 for n in (10, 50)]
    assert distances == pytest.approx([0.183731, 0.002050], abs=1e-6)


@settings(max_examples=60)
@given(arrays(float, (5, 5), elements=st.sampled_from([0, 0, 0, 1, 3])), st.integers(0, 4))
def test_stationary_is_the_long_run_average_whatever_the_structure(weights, start):
    weights += np.diag(weights.sum(axis=1) == 0)
    chain, starts = FiniteChain(weights / weights.sum(axis=1, keepdims=True)), np.eye(5)[start]
    late = np.mean([chain.distribution(starts, 10**6 + n) for n in range(60)], axis=0)
    assert chain.stationary(starts) == pytest.approx(late, abs=1e-8)


def test_moves_too_rare_to_show_in_a_row_sum_still_count():
    assert mw.markov_chain([[1, 1e-20], [3e-20, 1]]).stationary == pytest.approx([0.75, 0.25])


def test_the_draws_follow_the_rows():
    chain = mw.markov_chain(WEATHER, seed=1)
    chain.advance(6000)
    rows = chain.run.draws[0, :, 0].astype(int)
    moves = np.histogram2d(rows[:-1], rows[1:], [np.arange(4)] * 2)[0]
    visits = moves.sum(axis=1, keepdims=True)
    assert (abs(moves - visits * WEATHER) <= 4 * np.sqrt(visits * WEATHER * (1 - WEATHER))).all()
    assert chain.status["findings"] == []


def test_a_frame_is_read_by_its_labels():
    frame = pd.DataFrame(WEATHER, NAMES, NAMES)
    chain = mw.markov_chain(frame[NAMES[::-1]], start="rainy")
    assert chain.states == NAMES
    assert chain.distribution(1) == pytest.approx(WEATHER[2])
    reordered = mw.markov_chain(frame, states=NAMES[::-1])
    assert reordered.distribution(1) == pytest.approx(WEATHER[2, ::-1])
    assert mw.markov_chain(pd.DataFrame(WEATHER, columns=NAMES)).states == NAMES


@pytest.mark.parametrize(
    ("matrix", "options", "words"),
    [
        (WEATHER.T, {"states": NAMES}, "'cloudy' sums to 1.2, 'rainy' sums to 0.8. Its columns do"),
        ([[0.333] * 3] * 3, {}, r"'2' sums to 0.999\.$"),
        ([[1.5, -0.5], [0, 1]], {}, "from '0' to '1' is -0.5"),
        ([[np.nan, 1], [0, 1]], {}, "is nan"),
        ([[0.5, 0.5]], {}, r"shape is \(1, 2\)"),
        ([[1], [0.5, 0.5]], {}, "same length"),
        (np.eye(201), {}, "limit of 200"),
        (pd.DataFrame(np.eye(2), ["a", "b"], ["a", "c"]), {}, "but its columns are"),
        (WEATHER, {"states": "ab"}, "2 names, but matrix has 3 rows"),
        (WEATHER, {"states": "aab"}, "'a' is named 2 times"),
        (WEATHER, {"states": NAMES, "start": "suny"}, "Did you mean 'sunny'"),
        (WEATHER, {"start": 3}, "from 0 to 2"),
    ],
)
def test_what_is_no_chain_is_refused(matrix, options, words):
    with pytest.raises(ValueError, match=words):
        mw.markov_chain(matrix, **options)


@pytest.mark.parametrize(
    ("matrix", "codes", "words"),
    [
        (RUIN, ["reducible"], "never leaves 0 or 3. It has many stationary"),
        ([[0.5, 0.5], [0, 1]], ["reducible"], "never leaves 1. The other states have no"),
        (np.roll(np.eye(3), 1, 1), ["periodic"], "periodic, with period 3"),
        ([[0, 1, 0], [0, 0, 1], [0, 1, 0]], ["reducible", "periodic"], "in {1, 2}, with period 2"),
    ],
)
def test_a_reducible_or_periodic_chain_runs_and_says_so(matrix, codes, words):
    chain = mw.markov_chain(matrix, start=1, seed=1)
    assert words in drawing_of(chain).words["finding"]
    chain.advance(600)
    assert [finding.code for finding in chain.status["findings"]] == codes


def test_the_picture_of_one_chain():
    chain = mw.markov_chain(WEATHER, states=NAMES, seed=2)
    chain.advance(50)
    rows = chain.run.draws[0, :, 0].astype(int)
    assert chain.charts == ["states"]
    assert points_of(chain, "histogram")[1::4, 1] == pytest.approx(np.bincount(rows) / 50)
    assert points_of(chain, "exact mass")[1::3, 1] == pytest.approx(chain.stationary)
    assert sorted(float(m.text) for m in marks_of(chain, "chance")) == sorted(WEATHER[WEATHER > 0])
    names = {mark.text: mark.points[0] for mark in marks_of(chain, "tag")}
    for role in ("token", "hop"):
        ends = points_of(chain, role)[[0, -1]]
        nearest = [min(names, key=lambda name: np.hypot(*(names[name] - end))) for end in ends]
        assert nearest == [NAMES[row] for row in rows[-2:]]
    assert chain.caption.startswith(f"From {NAMES[rows[-2]]}, the chance of {NAMES[rows[-1]]} is")


def test_many_chains_show_the_distribution_after_n_steps():
    chain = mw.markov_chain(WEATHER, start=2, chains=1000, seed=1)
    chain.advance(2)
    exact, seen = points_of(chain, "exact now")[:, 1], points_of(chain, "histogram")[1::4, 1]
    assert exact == pytest.approx((WEATHER @ WEATHER)[2])
    assert stats.chisquare(1000 * seen, 1000 * exact).pvalue > 1e-4
    assert stats.chisquare(1000 * seen, 1000 * chain.stationary).pvalue < 1e-4


@pytest.mark.parametrize("size", [1, 2, 7, 40, 200])
def test_any_size_can_be_drawn_on_each_chart_that_suits_it(size):
    chain = mw.markov_chain(np.full((size, size), 1 / size), chains=2, seed=1)
    chain.advance(40)
    chain.charts = chain.animation.suited_charts()
    assert np.isfinite(points_of(chain, "token")).all()


def test_show_code_repeats_the_draws():
    chain, made = mw.markov_chain(WEATHER, states=NAMES, start="rainy", chains=2), {}
    chain.advance(30)
    exec(chain.code, made)
    assert np.array_equal(made["explorer"].run.draws, chain.run.draws)


@pytest.mark.parametrize(
    ("states", "start", "row"),
    [
        ([1, 2], 1, 0),
        ([1, 2], np.int64(2), 1),
        ([1.0, 2.0], 1, 0),
        ([1, 0], 0, 1),
        ([1, 0], None, 0),
        ([(0, 0), (0, 1)], (0, 1), 1),
        ("ab", 1, 1),
    ],
)
def test_a_start_that_is_a_label_means_that_state(states, start, row):
    chain, made = mw.markov_chain([[0.9, 0.1], [0.4, 0.6]], states=states, start=start), {}
    exec(chain.code, made)
    assert chain.distribution(0)[row] == made["explorer"].distribution(0)[row] == 1


@pytest.mark.parametrize(
    ("matrix", "has_ess"), [(RUIN, False), ([[1, 1e-20], [1e-9, 1 - 1e-9]], False), (WEATHER, True)]
)
def test_a_chain_that_stays_put_has_no_ess(matrix, has_ess):
    chain = mw.markov_chain(matrix, start=1, seed=1)
    chain.advance(600)
    assert ("ESS" in drawing_of(chain).words["status"]) == has_ess


def test_there_is_no_verdict_to_ask_about():
    assert {"mcmc-explorer", "mcmc-no-verdicts"} <= set(
        mw.markov_chain(WEATHER).get_state()["_dom_classes"]
    )
