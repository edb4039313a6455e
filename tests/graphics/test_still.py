import itertools

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from PIL import Image, ImageSequence

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets


def advanced(widget, steps=60):
    widget.advance(steps)
    return widget


def main_axes(figure):
    FigureCanvasAgg(figure).draw()
    return next(axes for axes in figure.axes if axes.get_label() == "posterior")


def test_size_and_font_are_as_asked_and_a_ring_is_round():
    figure = advanced(mw.explore(targets.gaussian(), seed=1)).figure((13, 7), font_size=20)
    axes = main_axes(figure)
    assert figure.get_size_inches().tolist() == [13, 7]
    assert 16 <= axes.get_xticklabels()[0].get_fontsize() <= 20
    across, up = np.diff(axes.transData.transform([[0, 0], [1, 1]]), axis=0)[0]
    assert across == pytest.approx(up)


@pytest.mark.parametrize("options", [{}, {"figsize": (6, 4.5), "font_size": 12}])
def test_no_words_are_cut_off(options):
    labelled = {"a sampler whose label is WIDE AND WORDY " * 2: samplers.mala, "b": samplers.hmc}
    race = advanced(mw.compare(targets.banana(), labelled, seed=1), 1500)
    figure = race.figure(**options)
    main_axes(figure)
    texts = [each for each in figure.artists if isinstance(each, Text) and not each.clipbox]
    assert any("WORDY" in each.get_text() for each in texts)
    for each in (*texts, *filter(None, (axes.get_legend() for axes in figure.axes))):
        corners = each.get_window_extent().get_points()
        assert ((corners >= 0) & (corners <= figure.bbox.size)).all(), each


@pytest.mark.parametrize(("centre", "sd"), [(2458000.5, 1e-3), (-1e9, 0.01)])
def test_long_ticks_do_not_overlap(centre, sd):
    draws = np.random.default_rng(1).normal(centre, sd, (1, 200, 2))
    axes = main_axes(mw.Run.from_draws(draws).explore().figure())
    boxes = [each.get_window_extent() for each in axes.get_xticklabels()]
    assert len(boxes) >= 2
    assert not any(a.overlaps(b) for a, b in itertools.pairwise(boxes))


def test_a_still_does_not_speak_of_work_in_hand(monkeypatch):
    monkeypatch.setattr("mcmc_widgets.view.projection.FIRST_LOOK", 0)
    monkeypatch.setattr("mcmc_widgets.widgets.canvas_widget.REFERENCE_SECONDS", 0)
    explorer = mw.explore(lambda x: -x @ x / 2, start=np.zeros(4), seed=1)
    (note,) = [m.text for m in explorer.frame(0).drawings[0].lasting if m.role == "progress"]
    assert note not in [each.get_text() for each in explorer.figure().findobj(Text)]


@pytest.mark.parametrize("fps", [35, 7])
def test_a_gif_keeps_its_rate_on_average(fps, tmp_path):
    explorer = advanced(mw.explore(targets.banana(), seed=1, charts="trace"), 6)
    path = explorer.animate(tmp_path / "a.gif", fps=fps, figsize=(4, 3), dpi=50)
    with Image.open(path) as gif:
        assert gif.size == (200, 150)
        total = sum(frame.info["duration"] for frame in ImageSequence.Iterator(gif))
    assert total == 7 * 1000 / fps


@pytest.mark.parametrize("options", [{"figsize": 3}, {"figsize": (0, 4)}, {"font_size": 500}])
def test_a_bad_size_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        mw.bayes_update().figure(**options)
