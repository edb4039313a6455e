"""Default `sample` on plain NumPy functions, beside PyMC and nutpie at their defaults.

Every figure is the smallest bulk ESS over the wall time of 4 × 1,000 draws after 1,000. The peers
use all the cores, as they do by default, and `sample` uses one.
"""

import json
import logging
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

import mcmc_widgets as mw
from benchmarks.densities import normal, normal_grad
from benchmarks.stopwatch import at_least, installed, quiet_sample, timed
from benchmarks.table import Row
from mcmc_widgets.targets.schools import EFFECTS, VARIANCES
from tests import posteriors


def in_pymc(name: str) -> Any:
    import pymc as pm

    with pm.Model() as model:
        if name == "normal":
            pm.Normal("x", shape=100)
        elif name == "schools":
            theta = pm.Normal("mu", 0, 5) + pm.HalfCauchy("tau", 5) * pm.Normal("eta", shape=8)
            pm.Normal("y", theta, np.sqrt(VARIANCES), observed=EFFECTS)
        else:
            data = json.loads((posteriors.FOLDER / f"{name}.json").read_text())["data"]
            if name == "earnings":
                x, y, sigma = data["height"], np.log(data["earn"]), pm.HalfFlat("sigma")
            else:
                x, y, sigma = data["mom_iq"], data["kid_score"], pm.HalfCauchy("sigma", 2.5)
            mean = pm.Flat("beta1") + pm.Flat("beta2") * np.array(x, float)
            pm.Normal("y", mean, sigma, observed=np.array(y, float))
    return model


def smallest_ess(run: mw.Run) -> float:
    return float(run.summary().ess_bulk.min())


def peer_rates(name: str) -> tuple[float, float, float]:
    """PyMC's, nutpie's, and nutpie's if compiling were free."""
    import nutpie
    import pymc as pm

    logging.getLogger("pymc").setLevel(logging.CRITICAL)
    model = in_pymc(name)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model.logp_dlogp_function(ravel_inputs=True)  # Fills PyTensor's cache, if it is cold.
        seconds, data = timed(
            lambda: pm.sample(chains=4, model=model, random_seed=1, progressbar=False)
        )
        compiling, compiled = timed(lambda: nutpie.compile_pymc_model(model))
        sampling, trace = timed(
            lambda: nutpie.sample(compiled, tune=1000, chains=4, seed=1, progress_bar=False)
        )
    free = [variable.name for variable in model.free_RVs]
    ess = [smallest_ess(mw.Run.from_arviz(each.posterior[free])) for each in (data, trace)]
    return ess[0] / seconds, ess[1] / (compiling + sampling), ess[1] / sampling


def compared(name: str, label: str, target: mw.Target, goal: float | None) -> Iterator[Row]:
    seconds, run = timed(lambda: quiet_sample(target))
    ours = (f"NUTS, {label}", smallest_ess(run) / seconds, "ESS/s")
    pymc, nutpie, compiled = peer_rates(name)
    for peer in (("PyMC", pymc), ("nutpie", nutpie)):
        yield at_least(goal, *ours, *peer) if goal else Row(*ours, *peer)
    yield Row(*ours, "nutpie, once compiled", compiled)


def rows() -> Iterator[Row]:
    if not installed("pymc", "nutpie"):
        return
    quiet_sample(mw.targets.gaussian(), draws=10, warmup=0)  # The peers' imports are not timed.
    if posteriors.FOLDER.is_dir():
        for name in ("earnings", "kidiq_momiq"):
            yield from compared(name, f"`{name}`, no gradient", posteriors.load(name)[0], 5)
    else:
        print("Skipping cells that need the posteriordb data.", file=sys.stderr)
    schools = mw.targets.eight_schools(centered=False)
    yield from compared("schools", "eight schools, non-centred", schools, None)
    wide = mw.Target(normal, np.zeros(100), grad=normal_grad)
    yield from compared("normal", "Normal, 100 dimensions", wide, None)
