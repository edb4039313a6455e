"""`energy`, `phase` and `surface`."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.view.charts.dynamics.surface import Bowl
from tests.view.charts.marks import drawing_of, marks_of, points_of, shown


def energies(explorer, step):
    """Potential, kinetic and total, in order along the trajectory."""
    marks = marks_of(explorer, "path", step=step)
    lines = [[m.points for m in marks if m.colour == each] for each in ("green", "orange", "ink")]
    return [np.unique(np.concatenate(sides), axis=0)[:, 1] for sides in lines]


@pytest.mark.parametrize("sampler", [samplers.hmc, samplers.nuts])
@pytest.mark.parametrize("size", [0.1, 0.4])
def test_energy_is_conserved_to_the_leapfrogs_error(sampler, size):
    """On a standard Normal, the leapfrog exactly conserves the total less h²/4 of the potential."""
    explorer = shown("energy", targets.gaussian(3), sampler, 6, step_size=size)
    for step in range(1, 7):
        potential, kinetic, total = energies(explorer, step)
        own = explorer.animation.recordings[0].trace.full_step(step).steps[0]
        assert kinetic == pytest.approx((own.dynamics.momenta**2).sum(axis=1) / 2)
        assert np.ptp(potential - (own.path**2).sum(axis=1) / 2) < 1e-12
        assert np.ptp(total - size**2 / 4 * potential) < 1e-12 < np.ptp(total)


def test_a_divergence_leaves_the_plot_rather_than_flatten_it():
    explorer = shown("energy", targets.gaussian(), samplers.hmc, 1, step_size=5)
    assert drawing_of(explorer).plots[0].y.high < 30
    assert "total: diverged" in [mark.text for mark in marks_of(explorer, "label")]


def test_at_speed_and_for_a_finished_run_it_gives_the_bfmi():
    explorer = shown("energy", targets.funnel(), samplers.hmc, 400, n_steps=4)
    energy = explorer.animation.recordings[0].trace["energy"][0, 1:401]
    words = f"BFMI {np.mean(np.diff(energy) ** 2) / energy.var():.2f}"
    assert words in [mark.text for mark in marks_of(explorer, "label", speed=2000)]
    replay = mw.sample(targets.gaussian(), draws=300, warmup=100, seed=1, progress=False).explore(
        charts="energy"
    )
    replay.seek(300)
    assert marks_of(replay, "histogram")


def test_a_trajectory_follows_a_level_set_and_a_kick_joins_it_to_the_last():
    explorer = shown("phase", targets.gaussian(1), samplers.hmc, 5, step_size=0.02)
    x, momentum = points_of(explorer, "path").T
    assert np.ptp(x**2 + momentum**2) < 0.02**2 * np.max(x**2)
    assert (np.sign(np.diff(x)) == np.sign(momentum[1:] + momentum[:-1])).all()
    tail, tip = points_of(explorer, "jump")
    assert tail[0] == tip[0] == explorer.run.draws[0, -2, 0]
    for ring in marks_of(explorer, "exact mesh"):
        radii = np.hypot(*ring.points.T)
        assert np.nanmax(radii) - np.nanmin(radii) < 0.01


@pytest.mark.parametrize("sign", [1, -1])
def test_under_a_bound_the_level_sets_are_still_those_that_the_particle_follows(sign):
    bounds = {"t": (0, None) if sign > 0 else (None, 0)}
    target = mw.Target(lambda x: 4 * np.log(abs(x[0])) - abs(x[0]), {"t": sign}, bounds=bounds)
    explorer = shown("phase", target, samplers.hmc, 3, step_size=0.01)
    explorer.animation.projection.refine(10)

    def energy(points):
        t, momentum = points[~np.isnan(points[:, 0])].T
        return abs(t) - 5 * np.log(abs(t)) + momentum**2 / 2

    path = points_of(explorer, "path")
    assert np.ptp(energy(path)) < 0.01
    assert np.ptp(energy(marks_of(explorer, "exact mesh")[1].points)) < 0.03
    assert (np.sign(np.diff(path[:, 0])) == np.sign(path[1:, 1] + path[:-1, 1])).all()


def test_after_tuning_the_momentum_is_still_that_of_the_plotted_parameter():
    explorer = shown("phase", targets.gaussian(2, 0.95), samplers.hmc, 0, axes=[1, 0], n_steps=4)
    explorer.tune()
    explorer.set(step_size=0.01)
    explorer.advance(1)
    x, momentum = points_of(explorer, "path").T
    speed = np.diff(x) / (momentum[1:] + momentum[:-1])
    assert speed == pytest.approx(np.full(speed.size, abs(speed[0])), rel=0.01)


@pytest.mark.parametrize("is_built_in", [True, False])
@pytest.mark.parametrize("target", [targets.banana, targets.gaussian_mixture, targets.normal_mean])
def test_height_on_the_bowl_is_minus_the_log_density(target, is_built_in):
    target = target()
    given = target if is_built_in else mw.Target(lambda x: target(x), target.start)
    explorer = shown("surface", given, samplers.mala, 1, axes=list(range(target.dim))[::-1])
    explorer.animation.projection.refine(20)
    bowl = Bowl(explorer.animation.projection)
    draws = target.exact.draw(np.random.default_rng(0), 50)
    heights, depths = bowl.on(draws)[:, 2], np.array([-target(x) for x in draws])
    inside = heights < heights.max()
    assert np.corrcoef(heights[inside], depths[inside])[0, 1] > 0.999
    assert np.isfinite(bowl.on(np.full((1, target.dim), 1e3))).all()


def test_dragging_turns_the_bowl_and_the_ball_together():
    explorer = shown("surface", targets.banana(), samplers.mala, 30)
    (chart,) = explorer.animation.charts
    ball, mesh = (points_of(explorer, role)[:, 0] for role in ("current", "exact mesh"))
    assert chart.dragged(1, 0)  # Half a turn.
    assert points_of(explorer, "current")[:, 0] == pytest.approx(-ball)
    assert points_of(explorer, "exact mesh")[:, 0] == pytest.approx(-mesh, nan_ok=True)
    assert chart.dragged(0, -5)
    assert not chart.dragged(0, -5)
