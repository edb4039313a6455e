"""What lesson 23 promises."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets.model.coerce import as_model
from tests.notebooks.exercises import TOO_FEW, graded, variables

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])


@pytest.fixture(scope="module")
def names():
    return variables(23)


def test_exercises():
    as_it_is = "draws = third"
    wrong_order = "draws = third.select(chains=[1, 3])"
    derived = "draws = third.derive(low=lambda a, b: min(a, b), high=lambda a, b: max(a, b))"
    mistakes = [
        (as_it_is, "chains disagree.*different modes"),
        (wrong_order, "is shifted"),
        (derived, r'np.stack\(\[draws\["low"\], draws\["high"\]\], axis=-1\)'),
    ]
    graded(
        23,
        [mistakes],
        other_style=[
            "draws = np.stack([third.draws.min(axis=2), third.draws.max(axis=2)], axis=2)"
        ],
        lazy=[("draws = np.sort(third.draws[:, :30], axis=-1)", TOO_FEW)],
    )


@each_seed
def test_the_clinics_open_on_their_funnel(names, seed):
    options = {"draws": 300, "warmup": 150, "seed": seed, "progress": False}
    run = mw.sample(names["clinics"], reparameterize=False, **options)
    assert run.diagnose()[0].cause == "funnel"
    assert run.summary()["ess_bulk"].idxmin() == "spread"
    replay = run.explore()
    assert "overview" in replay.charts
    assert [name.partition("[")[0] for name in replay.axes] == ["spread", "clinic"]
    heights = as_model(names["clinics"]).try_batch(run.draws.reshape(-1, 35))
    assert np.corrcoef(heights, np.log(run["spread"]).ravel())[0, 1] < -0.9


@each_seed
def test_the_last_chain_of_the_sine_is_blamed_and_lies_lower(names, seed):
    run = mw.sample(names["sine"], start=names["guesses"], draws=300, seed=seed, progress=False)
    assert any(finding.chains == (3,) for finding in run.diagnose())
    *others, last = (np.mean(as_model(names["sine"]).try_batch(chain)) for chain in run.draws)
    assert round(np.mean(others) - last, -1) == 80


@each_seed
def test_the_two_groups_swap_labels(names, seed):
    run = mw.sample(names["groups"], start=names["starts"], draws=100, seed=seed, progress=False)
    assert any(finding.cause == "label_switching" for finding in run.diagnose())
