import gc
import threading
import weakref
from types import SimpleNamespace

import ipywidgets
import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.widgets.player import Player
from tests.widgets.screen import Screen, canvas_of, press


def walk():
    return mw.explore(targets.banana(), seed=1, step_size=0.7)


def test_steps_fetched_ahead_are_dropped_by_a_change():
    def draws(speed):
        explorer = walk()
        screen = Screen(explorer)
        screen.play(speed, until=30)
        explorer.controls["step_size"].value = 3
        screen.play(speed, until=60)
        return explorer.run.draws

    slow = draws(5)
    assert slow.shape[1] == 60
    assert np.array_equal(slow, draws(100_000))


def test_a_stale_message_does_not_move_the_cursor():
    explorer = walk()
    screen = Screen(explorer)
    old = screen.revision
    explorer.advance(50)
    screen.say("pull", revision=old, tick=3, ticket=1, after=3, least=5, speed=10, seen=True)
    assert explorer.run.draws.shape[1] == 50
    assert "batch" not in [message["kind"] for message in screen.messages]


def test_a_loop_sends_few_messages_and_the_last_state_arrives():
    explorer = walk()
    screen = Screen(explorer)
    for _ in range(5000):
        explorer.advance()
    assert len(screen.messages) < 200
    if screen.is_stale:
        screen.say("hello")
    assert screen.tick == 5000
    assert not any("id" in message for message in screen.messages)


def test_tune_plays_warm_up_and_then_stops():
    explorer = walk()
    screen = Screen(explorer)
    press(explorer, "Tune")
    assert canvas_of(explorer).playing
    screen.play(10, until=10_000)
    assert screen.tick == 500
    assert explorer.controls["step_size"].value != 0.7


def test_a_click_restarts_there_unless_the_density_is_zero():
    target = mw.Target(lambda x: -x @ x, [1, 1], bounds={"x[0]": (0, None)})
    explorer = mw.explore(target, seed=1)
    screen = Screen(explorer)
    explorer.advance(20)
    screen.say("start", point=[-1, 0])
    assert "outside the bounds" in screen.error
    assert explorer.run.draws.shape[1] == 20
    screen.say("start", point=[2, 0.5])
    assert (screen.tick, screen.error) == (0, "")
    assert screen.words["caption"] == "Starting at (2.00, 0.50)."


def test_threads_may_share_an_explorer():
    explorer, alone = walk(), walk()
    threads = [
        threading.Thread(target=lambda: [explorer.advance(50) for _ in range(40)]) for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    alone.advance(8000)
    assert np.array_equal(explorer.run.draws, alone.run.draws)


def test_an_interrupt_keeps_the_steps_and_the_explorer_goes_on():
    calls = []

    def log_density(x):
        calls.append(x)
        if len(calls) == limit:
            raise KeyboardInterrupt
        return -x @ x

    limit = None
    explorer = mw.explore(log_density, start=[0, 0], seed=1)
    limit = len(calls) + 100
    with pytest.raises(KeyboardInterrupt):
        explorer.advance(1000)
    kept = explorer.run.draws.shape[1]
    explorer.advance(10)
    assert 90 < kept == explorer.run.draws.shape[1] - 10


def open_widgets():
    registry = ipywidgets.widgets.widget
    return len(
        registry._instances if hasattr(registry, "_instances") else ipywidgets.Widget.widgets
    )


@pytest.mark.parametrize(
    ("make", "times"),
    [
        pytest.param(walk, 100, marks=pytest.mark.slow),
        (mw.explore, 2),
        (mw.bayes_update, 2),
        (lambda: mw.compare(targets.eight_schools(), [samplers.mala, samplers.nuts]), 2),
    ],
)
@pytest.mark.slow
def test_closing_leaks_nothing(make, times):
    from IPython.display import display
    from matplotlib.figure import Figure

    def figures():
        gc.collect()
        return sum(issubclass(type(each), Figure) for each in gc.get_objects())

    InteractiveShell.instance()
    before, made = (open_widgets(), figures()), []
    for _ in range(times):
        widget = make()
        with capture_output() as captured:
            display(widget)
        assert [set(output.data) for output in captured.outputs][1] == {"image/png"}
        widget.close()
        made.append(weakref.ref(widget))
    del widget
    InteractiveShell.clear_instance()
    assert figures() <= before[1]
    assert open_widgets() == before[0]
    assert not any(reference() for reference in made)


def test_a_late_echo_from_a_slider_is_not_a_change():
    explorer = walk()
    screen, slider, live = (
        Screen(explorer),
        explorer.controls["step_size"],
        explorer.animation.recordings[0],
    )
    for value in (0.1, 0.3):
        explorer.set(step_size=value)
        explorer.advance(5)
    slider.set_state({"value": 0.102})  # As Colab rounds it.
    screen.say("touch", slider="step_size")
    slider.set_state({"value": 0.1 + 1e-15})
    assert (len(live.log), slider.value) == (2, 0.3)
    slider.set_state({"value": 0.1})
    assert live.settings["step_size"] == 0.1
    for value in range(1, 200):  # While a cell runs, the echo of its first value has to wait.
        explorer.set(step_size=value)
    slider.set_state({"value": 1 + 1e-15})
    assert live.settings["step_size"] == 199


def test_a_player_needs_no_widget():
    ticks = []

    def send_frames(kind, frames, **more):
        ticks.extend(frame.tick for frame in frames)

    transport = SimpleNamespace(
        playing=True, speed=60, asking=False, send=lambda message: None, send_frames=send_frames
    )
    player = Player(walk().animation, transport)
    player.receive({"kind": "hello", "revision": -1, "tick": 0})
    pull = {"kind": "pull", "ticket": 2, "after": ticks[-1], "least": 5, "speed": 60, "seen": True}
    player.receive({**pull, "revision": 0, "tick": 0})
    assert pull["after"] < ticks[-1]
    assert ticks == list(range(len(ticks)))


def test_a_pause_gets_the_caption_even_if_it_arrives_before_the_buttons_state():
    explorer = mw.explore(targets.banana(), seed=1, speed=500, autoplay=True)
    screen = Screen(explorer)
    screen.play(500, until=40)
    assert screen.words["caption"] == explorer.caption
