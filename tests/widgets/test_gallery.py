import re
from pathlib import Path

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets.engine.bound_sampler import BUILT_IN, BoundSampler
from mcmc_widgets.engine.live.adjustable_run import live_run
from mcmc_widgets.engine.live.live_run import live_starts
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.samplers.protocol.population import kish_ess, normalised
from mcmc_widgets.trace.kinds.particles import last_held
from mcmc_widgets.trace.statistics.estimators import ess_bulk
from mcmc_widgets.widgets.presets import PRESETS, TARGETS
from tests.widgets.screen import Screen, canvas_of, choose, controls, press, text_of
from tests.widgets.test_replay_of_the_log import rerun


def preset(name, steps):
    gallery = mw.explore(preset=name, seed=1)
    gallery.advance(steps)
    return gallery


@pytest.mark.parametrize(
    "target", [n for n in TARGETS if not as_model(TARGETS[n]()).space.has_integers]
)
@pytest.mark.slow
def test_every_sampler_runs_on_every_target(target):
    gallery = mw.explore(seed=1)
    screen = Screen(gallery)
    choose(gallery, target=target)
    model = as_model(TARGETS[target]())
    unsuited = {name for name, each in BUILT_IN.items() if each.declaration.needs(model)}
    assert set(controls(gallery)["sampler"].options) == set(BUILT_IN) - unsuited
    assert unsuited <= {"sgld", "rejection", "microcanonical"}
    for name in controls(gallery)["sampler"].options:
        choose(gallery, sampler=name)
        screen.play(20, until=10)
        screen.play(1000, until=40)
        assert screen.error == "", name
        assert screen.tick == 40 or gallery.animation.recordings[0].finished, name
        assert name in repr(gallery)
        assert screen.words["caption"] == gallery.caption
    gallery.close()


def on_50_seeds(name, steps):
    """The trace of each, from the engine alone."""
    chosen = PRESETS[name]
    target, starts = live_starts(TARGETS[chosen.target](), chosen.start, chosen.chains)
    sampler = BoundSampler(BUILT_IN[chosen.sampler], chosen.settings)
    for seed in range(50):
        live = live_run(target, sampler, starts, seed)
        live.extend(steps)
        yield live.trace


@pytest.mark.slow
def test_a_small_step_is_accepted_and_goes_nowhere():
    for trace in on_50_seeds("step too small", 2000):
        assert trace.total("accepted") > 0.9 * 2000
        assert ess_bulk(trace["values"][:, 1:].transpose(2, 0, 1)).min() < 10


def test_a_large_step_is_rejected():
    for trace in on_50_seeds("step too large", 750):
        assert trace.total("accepted") < 0.05 * 750


@pytest.mark.slow
def test_the_stuck_chain_keeps_to_its_mode_for_half_a_minute():
    for trace in on_50_seeds("stuck in one mode", 30 * PRESETS["stuck in one mode"].speed):
        assert np.linalg.norm(trace["values"][0] - 4.5, axis=1).max() < 5.3  # Halfway to the next.


def test_the_stuck_chain_is_found_out_and_freed_as_the_preset_says():
    gallery = preset("stuck in one mode", 3000)
    assert "multimodal" in [finding.code for finding in gallery.run.diagnose()]
    gallery.set(step_size=8)
    gallery.advance(3000)
    assert len(np.unique(gallery.run.draws[0] > 0, axis=0)) == 3


@pytest.mark.slow
def test_divergences_gather_in_the_neck():
    for trace in on_50_seeds("divergences in the funnel", 500):
        v = trace.divergences().values[:, 0]
        assert len(v) > 0
        assert np.median(v) < 0


@pytest.mark.slow
def test_tuning_removes_the_funnel_and_the_sentence_stays():
    name = "tuning removes the funnel"
    gallery = mw.explore(preset=name, seed=1)
    gallery.tune()
    gallery.advance(1000)
    assert (gallery.picks.preset, gallery.status["divergences"]) == (name, 0)
    # Of v ~ N(0, 3), 9 % lies below -4, which a chain with no map hardly reaches.
    below = (gallery.run["v"][0, 500:] < -4).mean()
    assert below == pytest.approx(0.091, abs=4 * (0.091 * 0.909 / gallery.status["ess"]) ** 0.5)


@pytest.mark.slow
def test_the_cloud_settles_at_ulas_known_width():
    expected = (1 - 0.8 / 2) ** -0.5
    assert f"{expected:.2f}" in PRESETS["ULA's bias"].watch
    for trace in on_50_seeds("ULA's bias", 6):  # The start is forgotten fivefold at each step.
        now = trace["values"][:, -1]
        assert abs(now.std() - expected) < 4 * expected / (2 * now.size) ** 0.5


@pytest.mark.slow
def test_a_poor_proposal_wastes_nearly_all_its_candidates():
    for trace in on_50_seeds("a poor proposal", 1000):
        assert kish_ess(normalised(trace["log_weight"][0, 1:])) < 60


@pytest.mark.slow
def test_the_particles_give_each_mode_its_share():
    exact = TARGETS["gaussian_mixture"]().exact.draw(np.random.default_rng(0), 50_000)
    share = (exact[:, 1] > 0).mean()
    assert share == pytest.approx(0.5, abs=0.05)
    for trace in on_50_seeds("particles find both modes", 30):
        (held,) = last_held(trace)
        assert np.nanmax(trace["power"]) == 1
        # Four standard errors, were the 1,000 particles worth only half as many draws.
        assert (held.positions[:, 1] > 0).mean() == pytest.approx(share, abs=4 * 0.5 / 500**0.5)


@pytest.mark.slow
def test_the_mean_field_has_the_conditional_sds_and_full_rank_the_true_ones():
    name, expected = "mean field is too narrow", (1 - 0.95**2) ** 0.5
    assert f"{expected:.2f}" in PRESETS[name].watch
    for trace in on_50_seeds(name, 300):
        (held,) = last_held(trace)
        # From seed to seed they scatter by 1.4 %.
        assert held.population.spread.diagonal() == pytest.approx(expected, rel=0.07)
    gallery = preset(name, 301)
    gallery.controls["full_rank"].value = True
    gallery.advance(301)
    assert gallery.run.draws[0].std(axis=0) == pytest.approx(1, rel=0.1)


@pytest.mark.slow
def test_annealing_visits_every_mode_and_freezes_on_some_peak():
    peaks, last = np.array([[1.5, 1.5], [-1.5, -1.5], [-2, 2]]), set()
    for trace in on_50_seeds("annealing freezes", 1800):
        distances = np.linalg.norm(trace["values"][0, :, None] - peaks, axis=2)
        assert (distances[:600].min(axis=0) < 1.2).all()  # A third of the way to the next.
        assert distances[-1].min() < 0.2  # At this temperature, its sd is 0.03.
        last.add(distances[-1].argmin())
    assert len(last) > 1


@pytest.mark.parametrize("name", PRESETS)
def test_the_shown_code_gives_the_same_draws(name):
    gallery = mw.explore()
    screen = Screen(gallery)
    choose(gallery, preset=name)
    screen.play(100, until=6)
    if "step_size" in gallery.controls:
        gallery.controls["step_size"].value = 0.4321
    screen.play(100, until=12)
    press(gallery, "Show code")
    shown = text_of(gallery, "mcmc-code")
    assert gallery.step == 12
    assert np.array_equal(rerun(gallery.code).run.draws, gallery.run.draws)
    assert shown.startswith(gallery.code)
    assert f"def {PRESETS[name].sampler}(" in shown


@pytest.mark.parametrize("name", PRESETS)
def test_opening_on_a_preset_equals_picking_it(name):
    opened, picked = mw.explore(preset=name, seed=1), mw.explore(seed=1)
    choose(picked, preset=name)
    for gallery in (opened, picked):
        gallery.advance(2)
        shown = {label: controls(gallery)[label].value for label in ("target", "preset", "speed")}
        assert shown == {
            "target": PRESETS[name].target,
            "preset": name,
            "speed": PRESETS[name].speed,
        }
        assert text_of(gallery, "mcmc-watch") == PRESETS[name].watch
    assert (opened.code, opened.charts) == (picked.code, picked.charts)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"preset": "step to small"}, ValueError, "Did you mean 'step too small'"),
        ({"preset": 3}, ValueError, "not a preset"),
        ({"preset": "step too small", "step_size": 1}, TypeError, "either preset= or"),
        ({"preset": "step too small", "target": mw.targets.donut()}, TypeError, "either preset="),
    ],
)
def test_a_wrong_use_of_preset_is_named(options, error, words):
    with pytest.raises(error, match=words):
        mw.explore(**options)


@pytest.mark.parametrize("change", [{"step_size": 1}, {"target": "donut"}, {"sampler": "mala"}])
def test_a_presets_sentence_and_speed_go_and_come_back_with_it(change):
    gallery, name = mw.explore(seed=1, speed=7), "step too small"

    def shown():
        values = [controls(gallery)[label].value for label in ("preset", "speed")]
        return [*values, canvas_of(gallery).speed, text_of(gallery, "mcmc-watch")]

    choose(gallery, preset=name, **change)
    assert shown() == ["none", 7, 7, ""]
    gallery.undo()
    assert shown() == [name, 200, 200, PRESETS[name].watch]
    choose(gallery, speed=33, **change)
    assert controls(gallery)["speed"].value == 33


def test_a_poor_proposal_makes_its_point_within_half_a_minute():
    assert "After 1,000 steps" in PRESETS["a poor proposal"].watch
    assert 1000 / PRESETS["a poor proposal"].speed < 30


def test_only_the_presets_name_a_sampler():
    package = Path(mw.__file__).parent
    # Docstrings and comments are left out. The contours' pilot run must choose one.
    named = re.compile(rf"\b({'|'.join(BUILT_IN)})\b")
    for path in (
        p for part in ("view", "graphics", "widgets") for p in package.glob(f"{part}/**/*.*")
    ):
        if path.suffix != ".pyc" and path.name not in ("presets.py", "pilot.py"):
            code = re.sub(r'""".*?"""|# [^\n]*', "", path.read_text(encoding="utf-8"), flags=re.S)
            assert not named.search(code), path


@pytest.mark.slow
def test_the_divergences_of_eight_schools_are_marked_where_tau_is_small():
    explorer = mw.explore(mw.targets.eight_schools(), mw.samplers.nuts, chains=4, seed=1)
    explorer.advance(1000)
    (marks,) = [m.points for m in explorer.frame().drawings[0].lasting if m.role == "divergent"]
    assert len(marks) > 10
    assert np.median(marks[:, 1]) < np.quantile(explorer.run["tau"], 0.25)
