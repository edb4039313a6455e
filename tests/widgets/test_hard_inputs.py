"""What users really pass, through `explore` and `compare`."""

import math
import time

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.widgets.screen import Screen


def explored(target, sampler=samplers.random_walk, **options):
    widget = mw.explore(target, sampler, seed=1, **options)
    return widget, lambda: widget.run


def compared(target, sampler=samplers.random_walk, **options):
    both = {"it": sampler, "other": samplers.random_walk}
    widget = mw.compare(target, both, seed=1, pace="step", **options)
    return widget, lambda: widget.runs["it"]


either = pytest.mark.parametrize("show", [explored, compared])


def edits(x):
    x -= 3
    return -x @ x / 2


def in_place(target, x, rng):
    while True:
        jump = 2 * rng.standard_normal(x.size)
        if np.log(rng.random()) < target(x + jump) - target(x):
            x += jump
        yield x


POINTS = np.random.default_rng(0).normal(5, 1, 1000)
WORKING = {
    "integer start": (lambda x: -x @ x / 2, {"start": [0, 0]}, 0, 1),
    "Series start": (lambda x: -x @ x / 2, {"start": pd.Series({"a": 1})}, 0, 1),
    "args": (mw.Target(lambda x, m: -((x[0] - m) ** 2) / 2, 0, args=(2,)), {}, 2, 1),
    "result of size one": (lambda x: -(x**2) / 2, {"start": 2}, 0, 1),
    "edits its argument": (edits, {"start": (0,)}, 3, 1),
    "NaN outside": (lambda x: 4 * np.log(x) + 2 * np.log(1 - x), {"start": 0.5}, 0.625, 0.1614),
    "a wall": (lambda x: -x[0] if x[0] > 0 else -np.inf, {"start": 1}, 1, 1),
    "very low": (
        lambda x: -np.sum((POINTS - x[0]) ** 2) / 2 - 919, {"start": 4}, POINTS.mean(), 1000**-0.5
    ),
    "far start": (lambda x: -x @ x / 2, {"start": [1000, 1000]}, 0, 1),
    "SciPy": (stats.gamma(3), {}, 3, 3**0.5),
    "in place": (lambda x: -x @ x / 2, {"start": [0], "sampler": in_place}, 0, 1),
}  # fmt: skip


@either
@pytest.mark.parametrize("kind", WORKING)
def test_it_just_works(show, kind):
    target, options, mean, sd = WORKING[kind]
    widget, run = show(target, **options)
    widget.advance(8000)
    widget.burn_in = 3000
    row = run().summary().iloc[0]
    assert abs(row["mean"] - mean) < 4 * row["mcse_mean"] < sd / 2
    low, high = widget.frame().drawings[0].plots[0].x[:2]
    assert mean - 10 * sd < low < mean - 0.9 * sd
    assert mean + 2 * sd < high < mean + 10 * sd
    assert Screen(widget).error == ""


def test_scales_far_apart_give_a_readable_picture():
    centre, sd = np.array([0, 1e6]), np.array([1e-4, 1e3])
    explorer = mw.explore(lambda x: -np.sum(((x - centre) / sd) ** 2) / 2, start=[0, 1e6], seed=1)
    explorer.tune()
    explorer.advance(5000)
    summary = explorer.run.summary()
    assert (abs(summary["sd"] / sd - 1) < 4 / np.sqrt(summary["ess_bulk"])).all()
    plot = explorer.frame().drawings[0].plots[0]
    assert {"−0.0002", "0.0002"} <= {text for _, text in plot.x.ticks}
    assert "1,002,000" in [text for _, text in plot.y.ticks]


def test_a_slow_density_shows_at_once_and_answers_a_step_at_a_time(monkeypatch):
    """On a clock that only the density moves, by 0.2 s a call."""
    now, real = [0.0], time.perf_counter
    monkeypatch.setattr(time, "perf_counter", lambda: real() + now[0])

    def slow(x):
        now[0] += 0.2
        return -x @ x / 2

    explorer = mw.explore(slow, start=[0.5, 0.5], seed=1, speed=1000)
    screen = Screen(explorer)
    assert now[0] < 0.2 * 60, "One climb, which the step size comes from, and no more."
    assert screen.pull(1000) == [1]
    while not explorer.animation.projection.contours:
        before = now[0]
        screen.say("chores")
        assert now[0] - before < 0.5
    assert now[0] < 30


@either
@pytest.mark.parametrize(
    ("target", "start", "words"),
    [
        (lambda x: -np.inf, [0], "underflowed"),
        (lambda x: np.nan, [0], "NaN"),
        (lambda x: stats.beta.logpdf(x[0], 0.5, 0.5), [0], "infinite"),
        (lambda x: None, [0], "None"),
        (lambda x: -(x**2) / 2, [0, 0], "shape"),
        (lambda mu, sigma: 0.0, [0, 1], "one array"),
    ],
)
def test_a_bad_model_is_refused_at_once(show, target, start, words):
    with pytest.raises(mw.TargetError, match=words):
        show(target, start=start)


@either
def test_a_wrong_gradient_is_refused(show):
    with pytest.raises(mw.TargetError, match=r"x\[0\]"):
        show(mw.Target(lambda x: -x @ x / 2, [0], grad=lambda x: x), samplers.mala)


def ends(target, x, rng):
    yield from (x + 1, x + 2)


def misshapen(target, x, rng):
    yield x + 1
    yield [1, 2, 3]


def silent(target, x, rng):
    yield x + 1
    while True:
        target(x)


def blows_up(target, x, rng):
    return samplers.ula(target, x, rng, step_size=2.5)


NORMAL = targets.gaussian(1)
FAILING = {
    "None": (
        mw.Target(lambda x: -x @ x / 2 if x[0] < 3 else None, 0),
        samplers.random_walk,
        "None",
    ),
    "raises": (mw.Target(lambda x: 5 * math.log(x[0]) - x[0], 5), samplers.random_walk, "bounds"),
    "blows up": (NORMAL, blows_up, "blew up"),
    "ends": (NORMAL, ends, "ended"),
    "wrong shape": (NORMAL, misshapen, "shape"),
    "never yields": (NORMAL, silent, "without yielding"),
}


@either
@pytest.mark.parametrize("kind", FAILING)
def test_a_failure_shows_keeps_the_history_and_reset_works(show, kind):
    target, sampler, words = FAILING[kind]
    widget, run = show(target, sampler)
    screen = Screen(widget)
    screen.play(1000, until=5000)
    assert words in screen.error
    kept = run().draws
    assert kept.shape[1] == screen.tick > 0
    with pytest.raises((mw.TargetError, mw.SamplerError), match=words) as caught:
        widget.advance(5000)
    assert np.array_equal(caught.value.run.draws, kept)
    widget.reset()
    screen.say("hello")
    assert (screen.tick, screen.error) == (0, "")


@pytest.mark.parametrize(
    ("code", "target", "options"),
    [
        ("stuck", NORMAL, {"step_size": 1e9}),
        ("nan", mw.Target(lambda x: np.log(x[0]) - x[0], 1), {}),
        ("drift", mw.Target(lambda x: x[0], 0), {"step_size": 1}),
        ("biased", NORMAL, {"sampler": samplers.ula}),
        (
            "wall",
            mw.Target(lambda x: -x[0] if x[0] > 0 else -np.inf, 1),
            {"sampler": samplers.nuts},
        ),
        ("max_depth", NORMAL, {"sampler": samplers.nuts, "step_size": 0.05, "max_depth": 2}),
    ],
)
def test_findings_show(code, target, options):
    explorer, run = explored(target, **options)
    explorer.advance(1000)
    findings = run().diagnose()
    assert code in [finding.code for finding in findings]
    assert Screen(explorer).words["finding"].splitlines() == [each.message for each in findings]


@either
def test_markup_in_names_stays_text(show):
    names = ["<b>a</b>", "$x_$"]
    widget, _ = show(mw.Target(lambda x: -x @ x, [0, 0], names=names))
    widget.advance(5)
    figure = widget.figure()
    assert figure.png()
    assert (figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()) == ("<b>a</b>", r"\$x_\$")
