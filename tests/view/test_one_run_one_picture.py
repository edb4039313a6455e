"""What is shown is a function of the trace, the step and the view."""

import base64
import contextlib
import json
import re
import tempfile
import time
import zlib
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.graphics.mpl import video
from tests.agreement import sampled
from tests.interrupts import traced
from tests.view.charts.marks import kept
from tests.widgets.screen import Screen, canvas_of, choose, press, text_of


def page_words(path):
    """For each sheet that has any, its words at the last frame of an exported page."""
    (packed,) = re.findall(r'id="frames"[^>]*>(.*?)<', path.read_text(encoding="utf-8"))
    listed = json.loads(zlib.decompress(base64.b64decode(packed)))["listed"]
    latest = {}
    for _, _, drawings in listed:
        for k, changes in enumerate(drawings):
            latest[k] = latest.get(k, {}) | (changes["words"] if changes else {})
    return [words for words in latest.values() if words.get("status")]


def video_frames(widget, folder, **options):
    """The frames that a video is painted from."""
    seen = []

    def write(path, frames, *_, **__):
        seen.extend(frames)
        path.touch()

    with mock.patch.object(video, "write_video", write):
        widget.animate(folder / "it.gif", progress=False, **options)
    return seen


def picture(frames):
    """What is on each sheet after `frames`, whatever pieces its marks came in."""
    sheets = {}
    for frame in frames:
        for k, drawing in enumerate(frame.drawings):
            if drawing:
                before = kept(sheets[k][0], drawing) if k in sheets else []
                sheets[k] = [*before, *drawing.lasting], drawing
    return [
        (
            dict(last.words),
            {
                (m.plot, m.role, m.colour, *p)
                for m in [*lasting, *last.marks]
                for p in np.nan_to_num(m.points).round(9).tolist()
            },
        )
        for lasting, last in sheets.values()
    ]


def still(widget):
    return picture([widget.frame()])


@samplers.declare(target_accept=0.4)
def remembering(target, x, rng, step_size=1.0, state=0):
    """A student's sampler whose moves depend on how many it has made."""
    while True:
        proposal, state = x + step_size * (1 + state % 3) * rng.standard_normal(x.size), state + 1
        accepted = np.log(rng.random()) < target(proposal) - target(x)
        x = proposal if accepted else x
        yield mw.Step(x, proposal=proposal, accepted=accepted, state=state, spread=step_size)


class Handling(RuleBasedStateMachine):
    explorer = None

    @initialize(
        sampler=st.sampled_from([samplers.random_walk, samplers.nuts, remembering]),
        chains=st.integers(1, 2),
        slowness=st.sampled_from([1, 1000]),
    )
    def begin(self, sampler, chains, slowness):
        real = time.perf_counter
        self.clock = mock.patch.object(time, "perf_counter", side_effect=lambda: slowness * real())
        self.clock.start()
        self.explorer = mw.explore(targets.gaussian(), sampler, chains=chains, seed=1)
        self.screen = Screen(self.explorer)

    @rule(n=st.integers(1, 120))
    def advance(self, n):
        self.explorer.advance(n)

    @rule(i=st.integers(0, 200))
    def seek(self, i):
        self.explorer.step = i

    @rule(step_size=st.floats(0.3, 2.5))
    def set(self, step_size):
        self.explorer.set(step_size=step_size)

    @precondition(lambda self: self.explorer.step < 300)
    @rule()
    def tune(self):
        self.explorer.tune()

    @rule(point=st.tuples(st.floats(-2, 2), st.floats(-2, 2)))
    def click(self, point):
        self.screen.say("start", point=point)

    @rule(line=st.integers(1, 3000))
    def interrupt(self, line):
        with contextlib.suppress(KeyboardInterrupt), traced(line, within="engine"):
            self.explorer.advance(40)

    @rule(speed=st.sampled_from([5, 500]))
    def play(self, speed):
        self.screen.play(speed, until=self.explorer.step + 12)

    def teardown(self):
        if (explorer := self.explorer) is None:
            return
        try:
            explorer.advance()
            self.screen.say("hello")
            live = self.screen.words
        finally:
            self.clock.stop()
        shown, names = still(explorer), {"remembering": remembering}
        exec(explorer.code, names)
        replay = explorer.run.explore()
        replay.seek(explorer.step)
        assert live == shown[0][0]
        assert still(names["explorer"]) == still(replay) == shown
        assert repr(names["explorer"].status) == repr(replay.status) == repr(explorer.status)
        with tempfile.TemporaryDirectory() as folder:
            assert picture(video_frames(explorer, Path(folder), frames=7)) == shown
            assert page_words(explorer.animate(Path(folder, "it.html"), frames=5))[0] == live
        for each in (explorer, replay, names["explorer"]):
            each.close()


TestHandling = pytest.mark.slow(Handling.TestCase)
# Its clock may run a thousand times too fast, and hypothesis reads that clock too.
TestHandling.settings = settings(
    max_examples=25, stateful_step_count=7, suppress_health_check=[HealthCheck.too_slow]
)


def rates(drawings):
    labels = (
        m.text.split(": ")
        for each in drawings
        if each
        for m in each.marks
        if m.plot == "efficiency" and m.text
    )
    return {name: float(rate) for name, rate in labels}


@pytest.mark.parametrize(
    ("build", "middle", "cost"),
    [
        (targets.banana, samplers.hmc, 2000),
        pytest.param(targets.funnel, samplers.mala, 20_000, marks=pytest.mark.slow),
    ],
)
def test_a_race_has_the_same_numbers_everywhere(build, middle, cost, tmp_path):
    race = mw.compare(build(), [samplers.random_walk, middle, samplers.nuts], seed=1)
    race.advance(cost)
    shown = still(race)
    assert picture(video_frames(race, tmp_path, frames=9)) == shown
    page = race.animate(tmp_path / "it.html", frames=30)
    assert page_words(page) == [words for words, _ in shown if words.get("status")]
    assert "<label>step" not in page.read_text(encoding="utf-8")
    for label, rate in rates(race.frame().drawings).items():
        run, step = race.runs[label], race.status[label]["step"]
        lengths = [n for n in range(step, int(0.98 * step) - 1, -1) if step < 1000 or n % 20 == 0]
        prefixes = (mw.Run.from_draws(run.draws[:, :n]) for n in lengths)
        assert any(
            each.summary().ess_bulk.min() == pytest.approx(race.status[label]["ess"])
            for each in prefixes
        )
        assert rate == pytest.approx(1000 * race.status[label]["ess"] / run.evaluations, rel=0.05)


@pytest.mark.parametrize("steps", [200, 1000, 20_000])
def test_the_ess_on_screen_is_that_of_the_summary(steps):
    explorer = mw.explore(targets.gaussian(5), chains=2, seed=1)
    explorer.advance(steps)
    summary, status = explorer.run.summary(), explorer.status
    assert (status["ess"], status["r_hat"]) == (summary.ess_bulk.min(), summary.r_hat.max())
    assert status["acceptance_rate"] == explorer.run.acceptance_rate


def replayed(run):
    replay = run.explore()
    replay.seek(run.draws.shape[1])
    return replay, {role for _, role, *_ in still(replay)[0][1]}


@pytest.mark.parametrize(
    ("build", "options"),
    [
        (targets.banana, {"sampler": samplers.random_walk, "thin": 10}),
        (targets.funnel, {"thin": 3, "step_size": 1}),
        (targets.normal_mean, {"sampler": samplers.rejection, "tolerance": 0.3}),
        (targets.banana, {"sampler": samplers.accept_reject, "thin": 2}),
    ],
)
def test_a_replay_has_the_rate_of_its_run(build, options):
    run = sampled(build(), draws=50, warmup=50, **options)
    status = replayed(run)[0].status
    assert (status["acceptance_rate"], status["divergences"]) == (
        run.acceptance_rate,
        run.divergences,
    )
    assert run.acceptance_rate < 0.9


def test_a_replay_keeps_its_kind():
    replay, roles = replayed(sampled(targets.banana(), samplers.adam, draws=50, warmup=0))
    assert "histogram" not in roles
    assert "not a sample" in still(replay)[0][0]["status"]
    assert (
        "divergent"
        in replayed(sampled(targets.funnel(), step_size=1, chains=20, draws=30, warmup=0))[1]
    )


def test_the_code_on_screen_keeps_up():
    gallery = mw.explore(seed=1)
    screen = Screen(gallery)
    press(gallery, "Show code")
    canvas_of(gallery).playing = True
    for change in (
        partial(gallery.set, step_size=0.3),
        partial(choose, gallery, target="donut"),
    ):
        screen.play(100, until=screen.tick + 20)
        change()
        screen.play(100, until=screen.tick + 20)
        assert gallery.code in text_of(gallery, "mcmc-code")


@pytest.mark.parametrize("sampler", [samplers.mala, samplers.metropolis_hastings])
def test_the_code_is_exact_after_a_click(sampler):
    names = {"target": mw.Target(lambda x: -(x**4).sum() - x[0] * x[1], [0, 0])}
    explorer = mw.explore(names["target"], sampler, seed=1)
    Screen(explorer).say("start", point=[0.7, -0.4])
    explorer.advance(50)
    exec(explorer.code, names)
    assert np.array_equal(names["explorer"].run.draws, explorer.run.draws)


@pytest.mark.parametrize("log_bound", [np.log(1.6), np.log(4)])
def test_the_envelope_follows_its_bound(log_bound):
    beta, options = stats.beta(2, 2), {"proposal": stats.uniform(), "log_bound": np.log(2.5)}
    explorer = mw.explore(beta, samplers.accept_reject, seed=1, **options)
    explorer.advance(200)
    explorer.set(log_bound=log_bound)
    explorer.advance(200)
    points = [(role, x, y) for plot, role, _, x, y in still(explorer)[0][1] if plot == "posterior"]
    assert max(y for role, _, y in points if role == "reference") == pytest.approx(
        np.exp(log_bound), rel=0.01
    )
    assert all(y > 0.99 * beta.pdf(x) for role, x, y in points if role == "thrown")


@pytest.mark.parametrize("far", [[8, 0], [0, -12]])
def test_a_slow_density_gives_the_same_step_and_findings(far, monkeypatch):
    now, real, seen = [0.0], time.perf_counter, []
    monkeypatch.setattr(time, "perf_counter", lambda: real() + now[0])
    for delay in (0, 0.05):

        def log_density(x, delay=delay):
            now[0] += delay
            return np.logaddexp(-x @ x / 2, -(x - far) @ (x - far) / 2)

        explorer = mw.explore(log_density, start=[1, 1], seed=1, step_size=None)
        explorer.advance(3000)
        seen.append(
            (explorer.controls["step_size"].value, explorer.run.draws.tolist(), explorer.status)
        )
    assert repr(seen[0]) == repr(seen[1])


def test_a_race_of_clouds_moves_and_has_estimates():
    race = mw.compare(
        targets.gaussian(), [samplers.random_walk, samplers.mala], chains=1000, seed=1
    )
    race.advance(round(canvas_of(race).speed))
    assert min(status["step"] for status in race.status.values()) >= 5
    race.advance(50_000)
    assert min(rates(race.frame().drawings).values()) > 0


def test_an_error_in_a_race_says_whose_it_is():
    racers = {"careful": samplers.mala, "reckless": partial(samplers.ula, step_size=3)}
    with pytest.raises(mw.SamplerError, match=r"^In reckless: "):
        mw.compare(targets.gaussian(), racers, seed=1).advance(1000)


def test_step_is_a_trait_that_can_be_linked():
    explorer, heard = mw.explore(targets.eight_schools(), seed=1), []
    explorer.observe(lambda change: heard.append(change.new), "step")
    explorer.advance(7)
    explorer.step = 3
    explorer.axes, explorer.charts = ["tau", "theta[1]"], ["autocorrelation", "posterior"]
    assert (heard, explorer.run.draws.shape[1], explorer.axes) == ([7, 3], 3, ["tau", "theta[1]"])
    labels = [axes.get_label() for axes in explorer.figure().axes]
    assert (
        [label for label in labels if label] == explorer.charts == ["posterior", "autocorrelation"]
    )
