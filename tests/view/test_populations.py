"""Populations on screen: they end, they can be wound back, and the picture is of the step alone."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.run import analysis_of
from tests.agreement import sampled
from tests.view.charts.marks import drawing_of, marks_of
from tests.widgets.screen import Screen, controls

SMALL = {
    "importance": {},
    "smc": {"particles": 200},
    "nested": {"live": 100},
    "svgd": {"particles": 20, "n_steps": 20},
    "annealed_langevin": {"particles": 30, "n_steps": 2},
    "advi": {"n_steps": 20},
    "annealing": {},
    "direct": {},
    "stretch": {},
}


def explorer_of(name, target=targets.gaussian_mixture, **options):
    return mw.explore(target(), getattr(samplers, name), seed=1, **SMALL[name] | options)


@pytest.mark.parametrize("name", ["smc", "nested", "svgd"])
def test_it_ends_quietly_with_the_draws_of_sample(name):
    explorer = explorer_of(name, chains=1)
    explorer.advance(3)
    assert "not_converged" in [finding.code for finding in explorer.run.diagnose()]
    assert explorer.run.log_evidence is None
    screen = Screen(explorer)
    screen.play(1000, until=500)
    assert (screen.error, explorer.caption[:8]) == ("", "Finished")
    explorer.advance(10)
    run = sampled(targets.gaussian_mixture(), getattr(samplers, name), chains=1, **SMALL[name])
    assert explorer.step == analysis_of(run).trace.steps
    assert np.array_equal(explorer.run.draws, run.draws)
    assert explorer.run.log_evidence == run.log_evidence


@pytest.mark.parametrize("target", [targets.gaussian_mixture, targets.normal_mean, targets.line])
@pytest.mark.parametrize("name", SMALL)
def test_the_picture_does_not_depend_on_the_way_to_it(name, target):
    explorer = explorer_of(name, target, chains=2)
    animation = explorer.animation
    animation.show_charts([each for each in animation.suited_charts() if each != "surface"])
    explorer.advance(60)
    animation.hold_reference(6)
    for step in range(7):
        stepped = animation.frame(step - 1 if step else None, step).drawings[0]
        animation.raise_failure()
    jumped = drawing_of(explorer, 6, 0)
    assert stepped.words == jumped.words
    for one, other in zip(stepped.marks, jumped.marks, strict=True):
        assert np.array_equal(one.points, other.points, equal_nan=True)
    drawing_of(explorer, explorer.step, 2000)
    animation.raise_failure()


def test_particles_are_seen_to_be_weighed_culled_and_moved():
    explorer = explorer_of("smc")
    explorer.advance(4)
    roles = [{m.role for m in drawing_of(explorer, k, 0).marks if len(m.points)} for k in (2, 3, 4)]
    assert {"weightless", "heavy"} <= roles[0]
    assert "culled" in roles[1]
    assert "gliding" in roles[2]
    assert explorer.charts == ["posterior", "fit", "weights", "progress"]


def test_a_sampler_that_has_ended_does_not_hold_up_a_race():
    race = mw.compare(targets.banana(), [samplers.smc, samplers.random_walk], seed=1, pace="step")
    race.advance(200)
    assert race.runs["random_walk"].draws.shape[1] == 200
    assert race.runs["smc"].log_evidence is not None


@pytest.mark.parametrize("name", ["importance", "nested", "advi", "stretch"])
def test_a_finished_run_plots_and_replays(name, tmp_path):
    options = {"chains": 2, "draws": 50, "warmup": 10} | SMALL[name]
    run = sampled(targets.banana(), getattr(samplers, name), **options)
    assert run.plot_posterior().axes
    assert run.plot_trace().axes
    assert run.animate(tmp_path / "it.html", frames=4).stat().st_size > 5000
    assert "findings" in run._repr_html_()


@pytest.mark.parametrize(("chart", "words"), [("weights", "weighs nothing"), ("progress", "ELBO")])
def test_their_charts_say_why_they_do_not_suit_a_chain(chart, words):
    with pytest.raises(ValueError, match=words):
        mw.explore(targets.banana(), samplers.mala, charts=[chart])


@pytest.mark.parametrize("target", [targets.multimodal, targets.normal_mean])
def test_annealing_is_in_view_while_it_is_hot(target):
    explorer = explorer_of("annealing", target)
    explorer.advance(150)
    low, high = explorer.animation.projection.limits.T
    walk, mass = explorer.run.draws[0], target().exact.limits
    assert ((walk > low) & (walk < high)).all(axis=1).mean() > 0.95
    assert (high - low <= 2.01 * np.diff(mass)[:, 0]).all()


@pytest.mark.parametrize("sampler", [samplers.annealing, samplers.adam])
def test_an_optimiser_cannot_aim_at_an_ess(sampler):
    with pytest.raises(ValueError, match="no ESS to aim at"):
        mw.sample(targets.gaussian(), sampler, ess=400)


def test_ask_first_is_offered_only_where_there_is_a_verdict():
    gallery = mw.explore(seed=1)
    for name, asks in [("importance", False), ("mala", True), ("gibbs", False), ("smc", False)]:
        controls(gallery)["sampler"].value = name
        gallery.advance(2)
        assert ("mcmc-no-verdicts" not in gallery.get_state()["_dom_classes"]) == asks
        assert bool(drawing_of(gallery).words["question"]) == asks


@pytest.mark.parametrize("target", [targets.gaussian, targets.normal_mean])
def test_svgds_pull_and_push_come_to_balance(target):
    explorer = explorer_of("svgd", target, n_steps=300)
    explorer.advance(300)

    def imbalance(step):
        arrows = [np.diff(m.points, axis=0)[0] for m in marks_of(explorer, "force", step=step)]
        pull, push = np.split(np.array(arrows), 2)
        return np.median(np.linalg.norm(pull + push, axis=1) / np.linalg.norm(pull, axis=1))

    assert imbalance(1) > 0.5 > 0.1 > imbalance(300)
    assert not marks_of(explorer, "force", speed=2000)


@pytest.mark.parametrize("name", ["advi", "smc", "svgd", "annealing", "nested"])
def test_every_axis_of_progress_has_ticks_to_read_it_by(name):
    explorer = explorer_of(name, charts="progress")
    explorer.advance(20)
    for step in range(1, explorer.step + 1):
        for plot in drawing_of(explorer, step).plots:
            assert len(plot.y.ticks) >= 2
            assert plot.y.label != "power" or [at for at, _ in plot.y.ticks] == [0, 0.5, 1]
