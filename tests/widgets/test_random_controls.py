"""After any sequence of controls, Undo and Show code are right."""

import random

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import targets
from mcmc_widgets.engine.bound_sampler import BUILT_IN
from tests.widgets.screen import Screen, choose, controls, press

TARGETS = ["banana", "gaussian", "normal_mean", "funnel"]
SAMPLERS = ["random_walk", "mala", "hmc", "stretch", "advi", "crank_nicolson"]
PRESETS = ["step too small", "stuck in one mode", "a poor proposal"]


def state(gallery):
    """Return all that Undo must bring back."""
    shown = {label: f"{each.value:.10g}" for label, each in gallery.controls.items()}
    shown |= {label: controls(gallery)[label].value for label in ("target", "sampler", "preset")}
    draws = gallery.run.draws
    return gallery.step, gallery.code, gallery.caption, shown, draws.shape, draws.tobytes()


def assert_code_repeats(explorer):
    names = {}
    exec(explorer.code, names)
    assert np.array_equal(names["explorer"].run.draws, explorer.run.draws), explorer.code
    names["explorer"].close()


def change(gallery, screen, noise):
    """Work one control that changes the run."""
    shown = controls(gallery)
    sliders = [name for name in ("step_size", "prior_sd", "correlation") if name in shown]
    pickers = {"target": TARGETS, "sampler": SAMPLERS, "preset": PRESETS}
    match noise.choice([*sliders, *sliders, *pickers, "click", "Reset", "Tune", "burn-in"]):
        case "click":
            screen.click(*(noise.uniform(-1, 1) for _ in gallery.axes))
        case "Reset":
            press(gallery, "Reset")
        case "Tune" if "Tune" in shown:
            gallery.tune()
        case "burn-in" | "Tune":
            gallery.burn_in += 1
        case label if label in pickers:
            others = [each for each in pickers[label] if each != shown[label].value]
            choose(gallery, **{label: noise.choice(others)})
        case label:
            for _ in range(noise.randint(1, 3)):
                choose(gallery, **{label: noise.uniform(0.1, 0.5)})


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_undo_and_show_code_are_right_after_each_control(seed):
    gallery, noise = mw.explore(seed=seed, charts="trace"), random.Random(seed)
    screen, earlier = Screen(gallery), []
    for _ in range(14):
        # At least one step is taken, or two moves of one slider would count as one drag.
        start = gallery.step
        screen.play(noise.choice([10, 500]), until=start + noise.randint(4, 12))
        if noise.random() < 0.4:
            choose(gallery, step=max(gallery.step - 3, 1))
        earlier.append((state(gallery), gallery.burn_in))
        change(gallery, screen, noise)
        assert screen.error == ""
        assert_code_repeats(gallery)
        while earlier and noise.random() < 0.4:
            before, burn_in = earlier.pop()
            step = gallery.step
            press(gallery, "Undo")
            if gallery.step == step and gallery.burn_in == burn_in:
                gallery.seek(before[0])  # To undo a burn-in does not go back in time.
            assert state(gallery) == before
            assert_code_repeats(gallery)
        del earlier[:-9]


@pytest.mark.slow
def test_show_code_is_right_after_a_click_for_every_sampler():
    gallery = mw.explore(seed=1)
    choose(gallery, target="banana")
    for name in controls(gallery)["sampler"].options:
        explorer = mw.explore(targets.banana(), BUILT_IN[name], seed=1, charts="posterior")
        explorer.advance(3)
        Screen(explorer).click(1.5, -0.5)
        assert explorer.step == 0, name
        explorer.advance(3)
        assert_code_repeats(explorer)
