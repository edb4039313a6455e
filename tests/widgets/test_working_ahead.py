"""What is done early or in bulk, for speed, changes nothing that is shown."""

import numpy as np

import mcmc_widgets as mw
from mcmc_widgets import targets
from mcmc_widgets.widgets import player
from tests.widgets.screen import Screen, canvas_of


def test_each_move_of_a_drag_gets_its_own_frame():
    def frames(*messages):
        explorer = mw.explore(targets.banana(), charts="surface", seed=1)
        screen, buffers = Screen(explorer), []
        canvas_of(explorer).send = lambda message, sent: buffers.append((message["frames"], *sent))
        for moves in messages:
            screen.say("drag", card=0, moves=moves)
        return [f for listed, _ in buffers for f in listed], b"".join(b for _, b in buffers)

    moves = [[0.1, 0], [0, 0.1], [0.2, -0.3]]
    together = frames(moves)
    assert len(together[0]) == 3
    assert together == frames(*([move] for move in moves))


def test_a_sampler_that_lags_works_on_between_pulls_and_its_draws_are_the_same(monkeypatch):
    monkeypatch.setattr(player, "BUDGET", 0)
    monkeypatch.setattr(player, "QUICK_FRAMES", 1)
    explorer, plain = (mw.explore(targets.banana(), seed=1, step_size=0.7) for _ in range(2))
    screen = Screen(explorer)
    screen.tick = screen.pull(100_000)[-1]
    assert explorer.animation.recordings[0].trace.steps > screen.tick
    screen.say("stop")
    plain.seek(screen.tick)
    for each in (explorer, plain):
        each.set(step_size=2)
        each.advance(20)
    np.testing.assert_array_equal(explorer.run.draws, plain.run.draws)


def test_steps_replayed_in_turn_call_the_density_only_where_the_run_did():
    seen = []

    def log_density(x):
        seen.append(x.tobytes())
        return -x @ x

    explorer = mw.explore(log_density, start=[0, 0], seed=1, step_size=1)
    for step_size in (2, 3):
        explorer.advance(20)
        explorer.set(step_size=step_size)
    trace, visited = explorer.animation.recordings[0].trace, set(seen)
    proposals = [trace.full_step(step).steps[0].proposal for step in range(1, 41)]
    np.testing.assert_array_equal(proposals, trace["proposal"][0, 1:])
    assert set(seen) == visited
