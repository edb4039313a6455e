"""Ask first: what is on screen before the verdict does not depend on the verdict."""

import functools

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.engine.bound_sampler import BUILT_IN
from mcmc_widgets.graphics.marks import unit_points
from mcmc_widgets.graphics.style import STYLES, VERDICT
from mcmc_widgets.view.caption import has_verdicts

WITH_A_TEST = {
    "accept_reject",
    "adaptive_metropolis",
    "annealing",
    "crank_nicolson",
    "differential_evolution",
    "hmc",
    "mala",
    "manifold_mala",
    "metropolis_hastings",
    "microcanonical",
    "random_walk",
    "stretch",
}


class Rigged:
    """A random generator that gives `new` in place of the uniform number `old`."""

    def __init__(self, rng, old, new):
        self._rng, self._old, self._new = rng, old, new

    def __getattr__(self, name):
        return getattr(self._rng, name)

    def random(self, *size):
        drawn = self._rng.random(*size)
        rigged = np.where(drawn == self._old, self._new, drawn)
        return rigged if size else float(rigged)


def run_to(step, target, sampler, seed, old=np.nan, new=np.nan, **options):
    @sampler.declaration
    @functools.wraps(sampler.unchecked)
    def rigged(target, x, rng, **settings):
        return sampler.unchecked(target, x, Rigged(rng, old, new), **settings)

    explorer = mw.explore(target, rigged, seed=seed, **options)
    explorer.advance(step)
    return explorer, explorer.animation.recordings[0].trace.until(step)


def both_verdicts(step, target, sampler, **options):
    """Return two explorers that differ only in the verdict of `step`."""
    for seed in range(40):  # A step that is certain to be accepted cannot be made to differ.
        u = run_to(step, target, sampler, seed, **options)[1].full_step(step).steps[0].u
        pair = [
            run_to(step, target, sampler, seed, u, new, **options) for new in (1e-300, 1 - 1e-12)
        ]
        if pair[0][1]["accepted"][0, -1] != pair[1][1]["accepted"][0, -1]:
            return [explorer for explorer, _ in pair]
    raise AssertionError("No step could go either way.")


def before_the_verdict(explorer, step):
    """Return what the browser shows while it holds `step`, by the rules of `scene.js`."""
    animation = explorer.animation
    animation.show_charts(animation.suited_charts())
    (old,), (new,) = (
        animation.frame(*ticks, speed=2).drawings for ticks in ((None, step - 1), (step - 1, step))
    )
    animation.raise_failure()
    assert not new.fresh, "A fresh drawing would replace the picture before it at once."
    waiting = {plot.name for plot in new.plots if plot.waits}

    def lags(mark):
        return STYLES[mark.role].lags or mark.plot in waiting

    def visible(drawing, marks):
        for mark in marks:
            style, points = STYLES[mark.role], unit_points(drawing.plots, [mark])
            if (mark.span or style.span)[0] < VERDICT or style.kind == "mover":
                shown = points[: len(points) // 2] if style.kind == "mover" else points
                yield mark.plot, mark.role, mark.colour, mark.text, shown.tobytes()

    return {
        "question": new.words["question"],
        "header": (old.words["status"], old.words["finding"]),
        "axes": [after for after in new.plots if not after.waits],
        "legend": [
            key
            for key in new.legend
            if not STYLES[key.role].lags
            and key not in old.legend
            and key.role not in {m.role for m in new.lasting}
        ],
        "old marks": list(visible(old, [*old.lasting, *filter(lags, old.marks)])),
        "new marks": list(visible(new, [mark for mark in new.marks if not lags(mark)])),
    }


def assert_no_leak(step, target, sampler, **options):
    pair = both_verdicts(step, target, sampler, **options)
    yes, no = (before_the_verdict(each, step) for each in pair)
    assert yes["question"].endswith("Will it be accepted?")
    for part, shown in yes.items():
        assert shown == no[part], part
    assert pair[0].caption != pair[1].caption


@pytest.mark.parametrize("name", sorted(WITH_A_TEST))
def test_no_chart_gives_the_verdict_away(name):
    """At step 51 the time axes grow, and the numbers in the header are all new."""
    limits = {"theta1": (-2, 2), "theta2": (-3, 3)}  # Annealing would choose them from its walk.
    assert_no_leak(51, targets.gaussian_mixture(), BUILT_IN[name], limits=limits)


@pytest.mark.parametrize(
    ("step", "build", "options"),
    [
        (101, targets.normal_mean, {}),
        (1, targets.gaussian, {"start": [3, 0], "limits": {"x": (-2, 2.9)}}),
        (7, targets.line, {"chains": 3}),
        (9, targets.coal_mining, {"axes": [1, 2]}),
    ],
)
def test_nor_does_any_other_picture(step, build, options):
    assert_no_leak(step, build(), samplers.random_walk, **options)


def assert_asks_nothing(explorer):
    assert explorer.frame(0).drawings[0].words["question"] == ""
    assert not has_verdicts(explorer.animation.recordings[0].trace)  # Or Ask first is offered.


@pytest.mark.parametrize("name", sorted(BUILT_IN.keys() - WITH_A_TEST - {"rejection"}))
def test_a_sampler_without_an_accept_test_asks_nothing(name):
    explorer = mw.explore(targets.gaussian_mixture(), BUILT_IN[name], seed=1, charts="trace")
    for _ in range(3):
        explorer.advance()
        assert_asks_nothing(explorer)


def test_a_sweep_of_spins_asks_nothing():
    explorer = mw.explore(targets.ising(8), seed=1)
    explorer.advance(2)
    assert_asks_nothing(explorer)
