import json
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.engine.bound_sampler import BUILT_IN
from mcmc_widgets.graphics.mpl.figures import in_tints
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
    figure.savefig(tmp_path / "still.png")
    still = np.array(in_tints(np.array(Image.open(tmp_path / "still.png"))).convert("RGB"), int)
    assert np.abs(last - still).mean() < np.abs(first - still).mean() / 10
    assert (last[0, 0] == 255).all()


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
