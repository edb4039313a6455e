import json
import shutil
import subprocess

import numpy as np
import pytest
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from PIL import Image

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.engine.bound_sampler import BUILT_IN
from mcmc_widgets.graphics.mpl.figures import in_tints, literal
from mcmc_widgets.graphics.mpl.renderer import QuickRenderer
from mcmc_widgets.graphics.mpl.still import Size
from mcmc_widgets.graphics.mpl.video import VideoPainter
from mcmc_widgets.graphics.style import STYLES
from mcmc_widgets.view.animation import Animation


def walk(steps):
    explorer = mw.explore(targets.banana(), seed=1)
    explorer.advance(steps)
    return explorer


def test_a_gif_ends_on_the_picture_that_the_still_shows(tmp_path):
    explorer = walk(60)
    with Image.open(explorer.animate(tmp_path / "walk.GIF", frames=13, fps=5)) as gif:
        assert (gif.n_frames, gif.info["duration"], gif.info["loop"]) == (13, 200, 0)
        first = np.array(gif.convert("RGB"), int)
        gif.seek(12)
        last = np.array(gif.convert("RGB"), int)
    figure = explorer.figure()
    figure.draw(renderer := QuickRenderer(*figure.canvas.get_width_height(), figure.dpi))
    still = np.array(in_tints(np.asarray(renderer.buffer_rgba())).convert("RGB"), int)
    assert np.abs(last - still).mean() < np.abs(first - still).mean() / 10
    assert (last[0, 0] == 255).all()


def test_a_renewed_card_keeps_nothing_of_its_old_marks():
    explorer = mw.explore(targets.line(), seed=1, charts=["posterior", "fit"])
    explorer.advance(25)
    animation, whole = explorer.animation, explorer.frame().drawings
    painter, renewed = VideoPainter(whole, Size(), 50), set()
    for tick in range(26):
        (drawing,) = animation.frame(tick - 1 if tick else None, tick).drawings
        stepped = painter.paint([drawing]).astype(int)
        renewed.add(tuple(drawing.renewed))
    fit = np.s_[:, -stepped.shape[1] // 3 :]
    assert (1,) in renewed
    assert np.array_equal(stepped[fit], VideoPainter(whole, Size(), 50).paint(whole)[fit])


@pytest.mark.parametrize("text", ["Step 12: θ = −0.5 · accepted $5", "مرحبا x"])
def test_a_video_sets_text_where_matplotlib_does(text):
    figure = Figure((6, 1))
    figure.text(0.95, 0.5, literal(text), ha="right", size=14)
    inked = []
    for renderer in (RendererAgg(600, 100, 100), QuickRenderer(600, 100, 100)):
        figure.draw(renderer)
        rows, columns = np.nonzero(np.asarray(renderer.buffer_rgba())[..., 0] < 128)
        inked.append([rows.min(), rows.max(), columns.min(), columns.max()])
    # Hinting changes a letter's width by up to 4%.
    assert inked[1] == pytest.approx(inked[0], abs=2 + 0.04 * np.ptp(columns))
    assert inked[1][:2] == pytest.approx(inked[0][:2], abs=2)


@pytest.mark.parametrize("name", ["walk.gif", "walk.html"])
def test_an_export_leaves_out_exact_curves_that_are_hidden(name, tmp_path, monkeypatch):
    explorer, exact, frame = walk(3), [], Animation.frame

    def spied(*arguments, **options):
        made = frame(*arguments, **options)
        marks = (m for each in made.drawings for m in (*each.lasting, *each.marks))
        exact.append(any(STYLES[mark.role].exact for mark in marks))
        return made

    monkeypatch.setattr(Animation, "frame", spied)
    shown = explorer.animate(tmp_path / name, dpi=40).read_bytes()
    assert any(exact)
    explorer.animation.shows_exact = False
    exact.clear()
    assert len(explorer.animate(tmp_path / name, dpi=40).read_bytes()) < len(shown)
    assert not any(exact)


@pytest.mark.integration
@pytest.mark.skipif(not shutil.which("ffprobe"), reason="ffmpeg is not on PATH")
def test_an_mp4_of_a_comparison(tmp_path):
    comparison = mw.compare(targets.banana(), [samplers.mala, samplers.nuts], seed=1)
    comparison.advance(200)
    path = comparison.animate(tmp_path / "-race.mp4", frames=8, dpi=75)
    report = subprocess.check_output(
        ["ffprobe", "-v", "error", "-show_streams", "-of", "json", path]
    )
    (stream,) = json.loads(report)["streams"]
    assert (stream["nb_frames"], stream["pix_fmt"]) == ("8", "yuv420p")


def test_an_mp4_without_ffmpeg_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(RuntimeError, match="install ffmpeg"):
        walk(3).animate(tmp_path / "walk.mp4")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.slow
def test_every_sampler_exports(name, tmp_path):
    explorer = mw.explore(targets.gaussian_mixture(), BUILT_IN[name], seed=1)
    explorer.advance(2)
    with Image.open(explorer.animate(tmp_path / "it.gif", dpi=40)) as gif:
        assert gif.n_frames == 3
    assert f"<h1>{name}</h1>" in explorer.animate(tmp_path / "it.html").read_text(encoding="utf-8")


def test_imported_draws_export(tmp_path):
    run = mw.Run.from_draws(np.random.default_rng(1).normal(size=(2, 50, 3)), ["a", "b", "c"])
    with Image.open(run.animate(tmp_path / "run.gif", frames=3, axes=["c"])) as gif:
        assert gif.n_frames == 3


@pytest.mark.parametrize("name", ["walk.gif", "walk.html"])
def test_an_interrupted_export_leaves_the_old_file(name, tmp_path, monkeypatch):
    explorer, path, frame = walk(10), tmp_path / name, Animation.frame
    path.write_text("old")

    def interrupted(stage, before, tick, **options):
        if tick == 5:
            raise KeyboardInterrupt
        return frame(stage, before, tick, **options)

    monkeypatch.setattr(Animation, "frame", interrupted)
    with pytest.raises(KeyboardInterrupt):
        explorer.animate(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("steps", "name", "error", "words"),
    [
        (10_001, "a.gif", ValueError, "limit of 10,000.*frames="),
        (0, "a.gif", ValueError, "no steps"),
        (3, "a.png", ValueError, r"\.gif, \.mp4 or \.html"),
        (3, "nowhere/a.gif", FileNotFoundError, "folder"),
    ],
)
def test_what_cannot_be_written_is_refused(steps, name, error, words, tmp_path):
    with pytest.raises(error, match=words):
        walk(steps).animate(tmp_path / name)
