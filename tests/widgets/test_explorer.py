import ipywidgets
import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.engine.bound_sampler import BUILT_IN
from tests.widgets.screen import Screen, controls


def walk(**options):
    return mw.explore(targets.banana(), **{"seed": 1, "step_size": 0.7} | options)


@pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")
@pytest.mark.parametrize("name", ["random_walk", "mala", "ula", "nuts", "stretch", "sgld"])
def test_left_alone_it_gives_the_draws_of_sample(name):
    target, same = targets.gaussian_mixture(), {"seed": 3, "step_size": 0.01}
    explorer = mw.explore(target, BUILT_IN[name], **same)
    explorer.advance(60)
    run = mw.sample(target, BUILT_IN[name], chains=1, warmup=0, draws=60, progress=False, **same)
    assert np.array_equal(explorer.run.draws, run.draws)


def test_going_back_reads_history_and_a_change_cuts_off_the_future():
    explorer = walk()
    explorer.advance(100)
    whole = explorer.run.draws
    explorer.seek(40)
    assert np.array_equal(explorer.run.draws, whole[:, :40])
    explorer.seek(100)
    assert np.array_equal(explorer.run.draws, whole)
    explorer.seek(40)
    explorer.set(step_size=1e-3)
    explorer.advance(60)
    changed = explorer.run
    assert np.array_equal(changed.draws[:, :40], whole[:, :40])
    assert np.abs(np.diff(changed.draws[0, 39:], axis=0)).max() < 0.01
    assert changed.acceptance_rate > 0.95
    assert not np.shares_memory(whole, changed.draws)


def test_a_slider_does_what_set_does():
    by_hand, by_code = walk(), walk()
    for explorer in (by_hand, by_code):
        explorer.advance(20)
    by_hand.controls["step_size"].value = 2.5
    by_code.set(step_size=2.5)
    for explorer in (by_hand, by_code):
        explorer.advance(20)
    assert np.array_equal(by_hand.run.draws, by_code.run.draws)
    by_code.set(step_size=1e6)
    assert by_code.controls["step_size"].value == pytest.approx(1e6)
    by_code.seek(5)
    assert by_code.controls["step_size"].value == 0.7


def test_reset_repeats_the_run_with_the_settings_on_screen():
    explorer, fresh = walk(), walk(step_size=2)
    explorer.advance(10)
    explorer.set(step_size=2)
    explorer.reset()
    assert explorer.run.draws.shape == (1, 0, 2)
    for each in (explorer, fresh):
        each.advance(30)
    assert np.array_equal(explorer.run.draws, fresh.run.draws)


def test_tuning_turns_the_proposal_to_fit():
    def ess(tune):
        explorer = mw.explore(targets.gaussian(correlation=0.99), seed=1)
        if tune:
            explorer.tune()
        explorer.advance(4000)
        return explorer.run.summary()["ess_bulk"].min()

    assert ess(tune=True) > 5 * ess(tune=False)


def test_burn_in_leaves_the_run_and_the_numbers():
    explorer = walk(start=[0, -40])
    explorer.advance(600)
    whole = explorer.run.draws
    explorer.burn_in = 500
    assert np.array_equal(explorer.run.draws, whole[:, 500:])
    assert f"accepted {explorer.run.acceptance_rate:.0%}" in Screen(explorer).words["status"]


def test_the_caption_of_an_old_step_is_the_one_that_it_had():
    explorer = walk()
    explorer.advance(17)
    then = explorer.caption
    assert then.startswith("Proposed (")
    assert "density at the proposal" in then
    explorer.advance(20_000)
    explorer.seek(17)
    assert explorer.caption == then


def test_a_students_generator_gets_sliders_and_proposals():
    def mine(target, x, rng, width=1, tries=3, lazy=False, note="text"):
        while True:
            proposal = x + width * rng.standard_normal(x.size)
            if np.log(rng.random()) < target(proposal) - target(x):
                x = proposal
            yield x

    explorer = mw.explore(targets.banana(), mine, controls={"width": (0.01, 10)}, chains=2, seed=1)
    kinds = {name: type(control).__name__ for name, control in explorer.controls.items()}
    assert kinds == {"width": "FloatLogSlider", "tries": "IntSlider", "lazy": "Checkbox"}
    assert (explorer.controls["width"].min, explorer.controls["width"].max) == (-2, 1)
    explorer.advance(5)
    assert "Proposed (" in explorer.caption
    assert "jump" in [mark[1] for mark in Screen(explorer).drawings[0]["marks"]]


def test_it_nests_in_a_layout():
    explorer = walk()
    assert isinstance(explorer, ipywidgets.Box)
    assert ipywidgets.HBox([explorer, walk()]).children[0] is explorer


def test_axis_pickers_swap_rather_than_repeat():
    explorer = mw.explore(targets.eight_schools(), axes=["theta[0]", "tau"], seed=1)
    across, up = controls(explorer)["across"], controls(explorer)["up"]
    across.value = up.value
    labels = [axis["label"] for axis in Screen(explorer).drawings[0]["plots"][0]["axes"]]
    assert labels == ["tau", "theta[0]"]


def test_several_chains_show_r_hat_and_findings_wait():
    starts = [[1.5, 1.5], [-1.5, -1.5]]
    explorer = mw.explore(targets.multimodal(), chains=2, start=starts, step_size=0.02, seed=1)
    explorer.advance(100)
    early = Screen(explorer).words
    assert "R-hat" in early["status"]
    assert not early["finding"]
    explorer.advance(900)
    messages = [finding.message for finding in explorer.run.diagnose()]
    assert Screen(explorer).words["finding"].splitlines() == messages != []


def test_it_pauses_at_the_limit_of_history():
    explorer = walk()
    explorer.animation.recordings[0].limit = 1e5
    with pytest.raises(mw.SamplerError, match="limit") as caught:
        explorer.advance(10**6)
    kept = caught.value.run.draws.shape[1]
    assert 1000 <= kept <= 1e5 / 16
    explorer.reset()
    explorer.advance(10)


def test_a_replay_shows_the_run_and_its_divergences():
    with pytest.warns(mw.SamplingWarning):
        run = mw.sample(targets.funnel(), samplers.nuts, step_size=0.8, draws=300, warmup=0, seed=1)
    explorer = run.explore()
    explorer.advance(10_000)
    assert np.array_equal(explorer.run.draws, run.draws)
    (drawing,) = explorer.frame().drawings
    (marked,) = [mark.points for mark in drawing.lasting if mark.role == "divergent"]
    assert sorted(marked.tolist()) == sorted(run.diverged.position.tolist())
    with pytest.raises(TypeError, match="replay"):
        explorer.set(step_size=1)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"stepsize": 1}, TypeError, "Did you mean 'step_size'"),
        ({"sped": 1}, TypeError, "Did you mean 'speed'"),
        ({"step_size": 0}, ValueError, "step_size"),
        ({"speed": 1e6}, ValueError, "speed"),
        ({"chains": 0}, ValueError, "chains"),
        ({"chains": 10**6}, ValueError, "limit"),
        ({"axes": ["x", "z"]}, ValueError, "'z'"),
        ({"axes": [0, 0]}, ValueError, "different"),
        ({"controls": {"stepsize": (1, 2)}}, TypeError, "Did you mean 'step_size'"),
        ({"controls": {"step_size": (2, 1)}}, ValueError, "low < high"),
    ],
)
def test_senseless_arguments_are_named(options, error, words):
    with pytest.raises(error, match=words):
        walk(**options)


def test_a_refused_change_loses_nothing():
    explorer = walk()
    explorer.advance(50)
    explorer.seek(10)
    for refused in (lambda: explorer.set(step_size=-1), lambda: explorer.seek(-1)):
        with pytest.raises(ValueError, match="must be"):
            refused()
    assert explorer.animation.recordings[0].trace.steps == 50
