"""Runs that nutpie made."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets.run import analysis_of
from tests.agreement import findings

pytestmark = [pytest.mark.integration, pytest.mark.slow]


def log_density_and_gradient(x):
    """A Normal that is correlated enough for long trajectories, with a cliff to diverge at."""
    across, along = (x[0] - x[1]) / 0.1, x[0] + x[1]
    cliff = 1e5 * max(along - 0.5, 0)
    gradient = -across * np.array([10.0, -10.0]) - along - (1e5 if cliff else 0)
    return -(across**2 + along**2) / 2 - cliff, gradient


def test_divergences_and_depths_under_a_limit_of_its_own():
    nutpie = pytest.importorskip("nutpie")
    # A Python function spares the compiler, and goes through the same sampler and converter.
    model = pytest.importorskip("nutpie.compiled_pyfunc").from_pyfunc(
        ndim=2,
        make_logp_fn=lambda: log_density_and_gradient,
        make_expand_fn=lambda *seeds: lambda x: {"effect": x.copy()},
        expanded_dtypes=[np.dtype(float)],
        expanded_shapes=[(2,)],
        expanded_names=["effect"],
        coords={"arm": ["treated", "control"]},
        dims={"effect": ("arm",)},
        make_initial_point_fn=lambda seed: np.array([-0.3, -0.2]),
    )
    options = {"chains": 2, "cores": 1, "seed": 1, "progress_bar": False}
    data = nutpie.sample(model, draws=300, tune=200, maxdepth=3, **options)
    run, theirs = mw.Run.from_arviz(data), data.sample_stats
    assert run.names == ["effect[treated]", "effect[control]"]
    assert np.array_equal(run.draws, data.posterior["effect"])
    assert run.divergences == theirs["diverging"].sum() > 0
    table = run.chain_summary()
    assert table.depth.tolist() == pytest.approx(theirs["depth"].mean("draw").values)
    assert np.array_equal(analysis_of(run).column("energy"), theirs["energy"])
    assert np.array_equal(analysis_of(run).column("log_density"), theirs["logp"])
    assert analysis_of(run).total("exhausted") == theirs["maxdepth_reached"].sum()
    assert {"divergences", "max_depth"} <= set(findings(run))
