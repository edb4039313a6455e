"""A check on an exercise that nobody has tried yet says so, and does not raise."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers

NORMAL = stats.norm()
NUMBER = ...


def empty(*args, **settings):
    """To be written."""


def no_return(x):
    np.square(x)


def with_gap(target, x, rng):
    while True:
        accepted = ...
        x = x + 1 if accepted else x
        yield x


def jump(x, rng):
    return x + rng.standard_normal()


STUBS = {
    "dots for a density": lambda: mw.check_density(..., NORMAL),
    "dots for draws": lambda: mw.check_draws(..., NORMAL),
    "dots for a sampler": lambda: mw.check_sampler(...),
    "no draws": lambda: mw.check_draws(empty(), NORMAL),
    "a list of no draws": lambda: mw.check_draws([..., ...], NORMAL),
    "an empty density": lambda: mw.check_density(empty, NORMAL),
    "an empty sampler": lambda: mw.check_sampler(empty),
    "an empty target": lambda: mw.check_draws(np.arange(9.0), empty),
    "no return": lambda: mw.check_density(no_return, NORMAL),
    "a gap": lambda: mw.check_sampler(with_gap, target=NORMAL),
    "a call of a stub": lambda: mw.check_density(lambda x: empty(x) + 1, NORMAL),
    "a use of dots": lambda: mw.check_density(lambda x: NUMBER * x, NORMAL),
    "dots for a setting": lambda: mw.check_sampler(samplers.random_walk, step_size=...),
    "an empty setting": lambda: mw.check_sampler(
        partial(samplers.metropolis_hastings, propose=jump, log_q=empty), target=NORMAL
    ),
}


@pytest.mark.parametrize("check", STUBS.values(), ids=STUBS)
def test_a_stub_is_not_answered_yet(check):
    report = check()
    assert not report
    assert not report.answered
    assert "is not answered yet" in str(report)


@pytest.mark.parametrize(
    "wrong", [lambda x, i=0: -(x[..., i] ** 2), lambda x: 0.0, lambda x: x if x > 0 else None]
)
def test_a_wrong_answer_is_not_taken_for_a_stub(wrong):
    report = mw.check_density(wrong, NORMAL)
    assert not report
    assert report.answered


def test_a_right_answer_may_call_an_empty_function():
    assert mw.check_density(lambda x: empty() or -x @ x / 2, NORMAL)


def test_a_mistake_in_the_check_itself_still_raises():
    with pytest.raises(TypeError, match="pass lp"):
        mw.check_density(1.5, NORMAL)


def test_a_notebook_shows_names_as_text():
    shown = mw.check_density(lambda x: 0.0, NORMAL)._repr_html_()
    assert "&lt;lambda&gt; failed" in shown


def test_a_stub_is_found_inside_a_comprehension():
    names = {"weights": ...}
    exec("def log_density(x):\n    return sum(weights[i] * x[i] for i in range(1))", names)
    assert not mw.check_density(names["log_density"], mw.targets.gaussian(1)).answered
