"""What holds for all the charts: each is a function of the step, and can be exported."""

import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.engine.bound_sampler import BUILT_IN
from mcmc_widgets.graphics.style import STYLES
from tests.view.charts.marks import drawing_of, kept, shown

NAMES = ["fit", "code", "pairs", "estimate", "energy", "phase", "surface", "sampler_view"]


def picture(lasting, marks):
    """Dots may come in any number of marks."""
    dots = [m for m in lasting if STYLES[m.role].kind == "points"]
    rest = [m for m in (*lasting, *marks) if not any(m is each for each in dots)]
    heaps = sorted((m.role, m.colour, *point) for m in dots for point in m.points.tolist())
    return heaps, [(m.role, m.colour, m.text, m.points.tobytes()) for m in rest]


@pytest.fixture(scope="module", params=NAMES)
def explorer(request):
    return shown(request.param, targets.line(), samplers.hmc, 800, n_steps=3)


@settings(max_examples=8)
@given(st.lists(st.integers(0, 800), min_size=2, max_size=5, unique=True).map(sorted))
def test_frames_in_turn_give_the_picture_that_one_frame_gives(explorer, ticks):
    lasting = []
    for before, tick in zip([None, *ticks], ticks, strict=False):
        speed = 0 if tick == ticks[-1] else 2000
        (last,) = explorer.animation.frame(before, tick, speed=speed).drawings
        lasting = [*kept(lasting, last), *last.lasting]
    whole = drawing_of(explorer, ticks[-1])
    assert picture(lasting, last.marks) == picture(whole.lasting, whole.marks)


def test_a_still_has_the_chart_by_name(explorer):
    assert [axes.get_label() for axes in explorer.figure().axes if axes.get_label()] == list(
        explorer.charts
    )


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["gif", "mp4", "html"])
def test_all_can_be_exported(kind, tmp_path):
    if kind == "mp4" and not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not installed")
    explorer = mw.explore(targets.line(), samplers.hmc, charts=NAMES, seed=1)
    explorer.advance(40)
    path = explorer.animate(tmp_path / f"charts.{kind}", frames=3, dpi=40, progress=False)
    assert path.stat().st_size > 5000


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_sampler_can_be_shown_on_each_chart_that_suits_it(name):
    target = targets.normal_mean() if name == "rejection" else targets.gaussian_mixture()
    options = {"tolerance": 1.0, "summary": np.mean} if name == "rejection" else {}
    explorer = mw.explore(target, BUILT_IN[name], seed=1, **options)
    explorer.advance(12)
    explorer.animation.show_charts(explorer.animation.suited_charts())
    for step, speed in ((0, 0), (1, 0), (12, 0), (12, 2000)):
        drawing = drawing_of(explorer, step, speed)
        used = {mark.plot for mark in (*drawing.lasting, *drawing.marks)}
        assert {"fit", "code", "surface"} <= used <= {plot.name for plot in drawing.plots}


@pytest.mark.parametrize(
    ("chart", "target", "sampler", "words"),
    [
        ("fit", targets.banana, samplers.mala, "has no fit"),
        ("pairs", targets.normal_mean, samplers.mala, "only one parameter"),
        ("energy", targets.banana, samplers.mala, "such as HMC or NUTS, not mala"),
        ("phase", targets.banana, samplers.random_walk, "with a momentum"),
        ("estimate", targets.banana, samplers.adam, "not draws"),
    ],
)
def test_a_chart_that_does_not_suit_says_why(chart, target, sampler, words):
    with pytest.raises(ValueError, match=words):
        mw.explore(target(), sampler, charts=[chart])
