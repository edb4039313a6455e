"""What each lesson tells a student to do. A `yield` ends one section named "Try this".

Controls are found by the labels that the text gives them. The runs are shorter than the text asks
for: each lesson's own test file checks what a long one shows.
"""

import pytest

import mcmc_widgets as mw
from tests.widgets.screen import Screen, choose, controls, press


def play(widget, steps=50, *, reset=False, **values):
    choose(widget, **values)
    if reset:
        press(widget, "Reset")
    widget.advance(steps)


def step(widget):
    press(widget, "Step")
    press(widget, "Step")
    press(widget, "Back")


def lesson_01(page):
    choose(page.coin, seen=0)
    choose(page.coin, seen=10, prior_a=20, prior_b=20)
    yield
    choose(page.measurements, seen=0)
    choose(page.measurements, seen=20, prior_sd=0.2)
    choose(page.measurements, prior_sd=2, sigma=10)
    press(page.measurements, "Draw")
    yield


def lesson_02(page):
    step(page.inverse)
    play(page.inverse)
    yield
    play(page.counting, 1000)
    yield


def lesson_03(page):
    step(page.darts)
    play(page.darts, log_bound=-4.1)
    with pytest.raises(mw.SamplerError, match="does not cover"):
        play(page.darts, 200, log_bound=-7)
    play(page.darts, reset=True, log_bound=-6)
    yield
    for tolerance in (0.5, 0.1, 0):
        play(page.near_miss, tolerance=tolerance)
    yield


def lesson_04(page):
    step(page.weighing)
    for centre, sd in [(0, 1), (2, 0.5), (0, 4)]:
        play(page.weighing, centre=centre, sd=sd)
    yield


def lesson_05(page):
    step(page.days)
    play(page.days)
    yield
    page.edit("stay=0.0", "stay=0.2")
    play(page.crowd, 10, reset=True)
    page.edit("stay=0.2", "stay=1.0")
    yield
    step(page.king)
    play(page.king)
    yield


def lesson_06(page):
    play(page.explorer, 20, reset=True)
    page.explorer.charts = [*page.explorer.charts, "code"]
    play(page.explorer, 200)
    choose(page.explorer, **{"step": 100, "burn-in": 20})
    yield
    play(page.cloud, 10, reset=True)
    yield


def lesson_07(page):
    for step_size in (0.03, 10, 0.59):
        play(page.explorer, reset=True, step_size=step_size)
    press(page.explorer, "Tune")
    play(page.explorer)
    yield


def lesson_08(page):
    choose(page.explorer, **{"burn-in": 150})
    play(page.explorer, reset=True, **{"burn-in": 0, "step_size": 2.5})
    yield


def lesson_09(page):
    step(page.explorer)
    play(page.explorer, step_size=4, seen=3)
    play(page.explorer, seen=0)
    yield


def lesson_10(page):
    step(page.race)
    play(page.race)
    yield


def lesson_11(page):
    play(page.race)
    yield
    play(page.explorer, step_size=1.3)
    play(page.explorer, step_size=0.5)
    yield


def lesson_12(page):
    step(page.staircase)
    play(page.staircase)
    yield
    play(page.crawl, rho=0)
    yield
    step(page.race)
    play(page.race)
    yield


def lesson_13(page):
    step(page.explorer)
    play(page.explorer)
    yield
    play(page.mixture, reset=True)
    yield


def lesson_14(page):
    play(page.explorer, reset=True)
    Screen(page.explorer).click(-0.5, 2)
    play(page.explorer)
    yield
    play(page.overlaid)
    yield
    play(page.fitting, reset=True, rho=0.99)
    play(page.fitting, reset=True, full_rank=True)
    yield


def lesson_15(page):
    play(page.explorer, 20, reset=True)
    play(page.explorer, step_size=0.025)
    yield
    for label in ("ULA", "MALA"):
        page.race.controls[label]["step_size"].value = 0.001
    play(page.race, reset=True)
    yield
    play(page.cloud, 3, reset=True, step_size=0.8)
    play(page.cloud, 3, step_size=2.5)
    yield


def lesson_16(page):
    play(page.explorer, 2, batch_size=100)
    play(page.explorer, reset=True, batch_size=1)
    play(page.explorer, reset=True, decay=0)
    yield


def lesson_17(page):
    for n_steps in (1, 90, 20):
        play(page.hmc, 5, reset=True, n_steps=n_steps)
    for step_size in (0.3, 0.4, 0.5):
        play(page.hmc, 5, step_size=step_size)
    yield
    play(page.orbit, 2, step_size=1.5)
    play(page.orbit, 2, step_size=2.1)
    yield
    play(page.nuts, 2, step_size=0.02)
    play(page.nuts, step_size=0.6)
    yield


def lesson_18(page):
    play(page.explorer, reset=True, step_size=0.2)
    play(page.explorer, reset=True, step_size=0.6, centering=0)
    yield
    assert "tau" in page.widget.axes
    yield


def lesson_19(page):
    play(page.tempering, reset=True, hottest=2)
    yield
    play(page.annealing, 200, reset=True, temperature=0.1, cooling=0.9)
    yield
    for beta in (0.2, 0.44, 0.6):
        play(page.magnet, 5, beta=beta)
    yield


def lesson_20(page):
    play(page.smc)
    yield
    play(page.nested, 200)
    yield


def lesson_21(page):
    play(page.explorer)
    with pytest.raises(mw.TargetError, match="Sum it"):
        page.edit("+ np.sum(", "+ (")
    page.edit("return log_prior + (", "return -log_prior - np.sum(")
    page.edit("return -log_prior - np.sum(", "return log_prior + np.sum(")
    yield


def lesson_22(page):
    step(page.explorer)
    play(page.explorer, 10)
    yield
    step(page.widget)
    yield


def lesson_23(page):
    page.widget.show_finding(0)
    if page.first.divergences:
        press(page.widget, "Watch a divergence")
    choose(page.widget, up="log_density")
    yield
    assert "up" in controls(page.widget)
    choose(page.widget, up="log_density")
    yield


def lesson_24(page):
    step(page.explorer)
    for width in (0.1, 3, 30):
        play(page.explorer, width=width)
    page.edit("uniform(-width", "uniform(-0.9 * width")
    page.edit("uniform(-0.9 * width", "uniform(-width")
    yield


def lesson_25(page):
    play(page.race)
    page.edit("dim = 2", "dim = 100")
    yield
    play(page.race)
    page.edit("rho = 0.99", "rho = 0")
    yield


def lesson_26(page):
    play(page.explorer, tau=10)
    play(page.explorer, tau=2)
    yield


def lesson_27(page):
    play(page.explorer, 5, step_size=0.3)
    choose(page.explorer, step_size=0.1)
    press(page.explorer, "Tune")
    play(page.explorer, 5)
    yield


def lesson_28(page):
    play(page.explorer, df=3)
    yield


def lesson_29(page):
    choose(page.update, sigma=0.5)
    choose(page.update, sigma=2)
    yield


def lesson_30(page):
    play(page.explorer, 200, reset=True)
    yield
