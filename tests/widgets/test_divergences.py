"""Draws with their target, and trajectories from their divergences."""

from types import SimpleNamespace

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.run import analysis_of
from mcmc_widgets.samplers.hamiltonian.trajectory import DIVERGENCE
from tests.view.charts.marks import drawing_of, marks_of
from tests.widgets.bad_runs import hierarchy, imported
from tests.widgets.screen import Screen

pytestmark = pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")


def funnel_draws(step_size=0.5, **more):
    """Exact draws, with a divergence at the three that are deepest in the neck."""
    draws = targets.funnel().exact.draw(np.random.default_rng(1), 600).reshape(2, 300, 2)
    v, x = np.moveaxis(draws, 2, 0)
    posterior = {"x": x, "v": v} | {name: make(v) for name, make in more.items()}
    statistics = {"diverging": v <= np.sort(v, None)[2], "step_size": np.full(v.shape, step_size)}
    dataset = pytest.importorskip("xarray").Dataset
    groups = (
        dataset({k: (("chain", "draw"), each) for k, each in g.items()})
        for g in (posterior, statistics)
    )
    return SimpleNamespace(**dict(zip(("posterior", "sample_stats"), groups, strict=True)))


def path_of(explorer):
    return explorer.animation.assessed(explorer.step).trajectory


@pytest.mark.integration
def test_with_its_target_an_import_has_the_targets_contours():
    data, target = funnel_draws(), targets.funnel()
    run = mw.Run.from_arviz(data, target=target)
    assert np.array_equal(run["v"], data.posterior.v)
    assert analysis_of(run).trace["log_density"][1, 5] == target(run.draws[1, 4])
    ours, live = (marks_of(each, "contour") for each in (run.explore(), mw.explore(target)))
    assert [mark.points.tobytes() for mark in ours] == [mark.points.tobytes() for mark in live]


@pytest.mark.integration
def test_a_plain_function_takes_the_variables_by_name_and_other_columns_are_kept():
    run = mw.Run.from_arviz(funnel_draws(), target=lambda v, x: -(v**2) / 18 - x**2 / np.exp(v) / 2)
    v, x = run["v"][0, 0], run["x"][0, 0]
    assert analysis_of(run).trace["log_density"][0, 1] == pytest.approx(
        -(v**2) / 18 - x**2 / np.exp(v) / 2
    )
    more = mw.Run.from_arviz(funnel_draws(width=np.exp), target=targets.funnel())
    assert np.array_equal(more["width"], np.exp(more["v"]))
    explorer = more.explore()
    explorer.show_divergence()
    assert path_of(explorer).diverged
    assert explorer.figure()


@pytest.mark.parametrize(
    ("target", "words"),
    [
        (targets.banana, "lack the target's y"),
        (lambda: mw.Target(lambda v, x: -v - x**2, {"v": 1, "x": 0}, bounds={"v": (0, 9)}), "zero"),
    ],
)
@pytest.mark.integration
def test_draws_of_another_model_are_refused(target, words):
    with pytest.raises(mw.TargetError, match=words):
        mw.Run.from_arviz(funnel_draws(), target=target())


@pytest.mark.integration
def test_a_click_on_a_divergence_shows_a_trajectory_from_it_go_wrong():
    run = mw.Run.from_arviz(funnel_draws(), target=targets.funnel())
    explorer, there = run.explore(), run.diverged.position[1]
    screen = Screen(explorer)
    screen.say("start", point=there.tolist())
    path = path_of(explorer)
    assert marks_of(explorer, "retraced")[0].points[0] == pytest.approx(there)
    assert path.errors[-1] > DIVERGENCE > path.errors[:-1].max()
    assert f"chain {run.diverged.chain[1]}'s divergence" in screen.words["caption"]
    assert screen.drawings[0]["tween"] > 1
    assert not [mark for mark in drawing_of(explorer, 200).marks if mark.role == "retraced"]
    screen.say("start", point=[8, 0])
    assert path_of(explorer) is None


@pytest.mark.slow
@pytest.mark.integration
def test_where_no_trajectory_diverges_it_says_so():
    explorer = mw.Run.from_arviz(funnel_draws(1e-5), target=targets.funnel()).explore()
    explorer.show_divergence(0)
    assert not path_of(explorer).diverged
    assert "none of" in explorer.caption


def test_without_the_target_it_says_what_is_needed():
    explorer = imported(hierarchy(3)).explore()
    with pytest.raises(ValueError, match=r"target=model"):
        explorer.show_divergence()


@pytest.mark.slow
def test_our_own_run_is_retraced_in_its_own_coordinates():
    run = mw.sample(
        targets.funnel(),
        draws=300,
        warmup=200,
        chains=2,
        target_accept=0.6,
        reparameterize=False,
        seed=1,
        progress=False,
    )
    chain = int(run.diverged.chain[-1])
    part = run.derive(width=lambda v: np.exp(v / 2)).select([chain])
    explorer = part.explore(axes=["v", "energy"])
    explorer.show_divergence(0)
    path = path_of(explorer)
    assert (
        analysis_of(part).trace.info.metrics
        == (analysis_of(run).trace.info.metrics[chain],)
        != (None,)
    )
    assert path.values[0] == pytest.approx(part.diverged.position[0])
    assert (path.diverged, explorer.axes[0]) == (True, "v")
    with pytest.raises(ValueError, match="no divergence"):
        explorer.show_divergence(part.divergences)


def test_a_run_from_a_widget_shows_the_very_trajectory():
    live = mw.explore(targets.funnel(), samplers.nuts, step_size=1.2, seed=1)
    live.advance(100)
    run = live.run
    explorer = run.explore()
    for number in range(3):
        explorer.show_divergence(number)
        path = path_of(explorer)
        assert path.values[0] == pytest.approx(analysis_of(run).trace["values"][0, path.step - 1])
        assert (path.tries, path.errors[0], path.errors[-1] > DIVERGENCE) == (0, 0, True)


@pytest.mark.integration
def test_a_pymc_model_is_a_target_and_supplies_what_it_derives():
    pm = pytest.importorskip("pymc")
    with pm.Model() as model:
        tau = pm.LogNormal("tau", 0, 1.5)
        pm.Normal("x", 0, tau)
        pm.Deterministic("variance", tau**2)
    data = funnel_draws(tau=lambda v: np.exp(v / 2), variance=lambda v: 2 * np.exp(v))
    with pytest.raises(mw.TargetError, match="derives another variance"):
        mw.Run.from_arviz(data, target=model)
    data.posterior = data.posterior[["x", "tau"]]
    run = mw.Run.from_arviz(data, target=model)
    assert run["variance"] == pytest.approx(run["tau"] ** 2)
    explorer = run.explore()
    explorer.show_divergence(2)
    assert path_of(explorer).values[0] == pytest.approx(run.diverged.position[2])
    assert path_of(explorer).diverged
