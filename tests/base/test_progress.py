"""What the progress bar shows, on a clock that moves a second with each reading."""

import time

import tqdm.std

from mcmc_widgets.base import progress
from mcmc_widgets.base.progress import Reading


class Ticks:
    """Stands in for the event that ends the bar."""

    def __init__(self, last):
        self.now, self._last = -1, last

    def wait(self, _):
        self.now += 1
        return self.now > self._last


def shown(readings, monkeypatch, capsys):
    ticks = Ticks(len(readings) - 1)
    monkeypatch.setattr(time, "perf_counter", lambda: ticks.now)
    monkeypatch.setattr(tqdm.std, "time", lambda: ticks.now + time.process_time())
    progress._draw(lambda: readings[ticks.now], ticks)
    return capsys.readouterr().err


def test_a_long_stage_with_no_known_end_shows_what_would_be_faster(monkeypatch, capsys):
    reading = Reading("looking for modes", advice="faster: grad=")
    assert "faster" not in shown([reading] * 3, monkeypatch, capsys)
    assert "faster: grad=" in shown([reading] * 8, monkeypatch, capsys)


def test_the_rate_is_never_negative(monkeypatch, capsys):
    warming = [Reading("warming up", done) for done in (300, 400)]
    drawing = [Reading("drawing", done, 4000) for done in (20, 900, 10, 50)]
    text = shown(warming + drawing, monkeypatch, capsys)
    assert "step/s" in text
    assert "-" not in text
