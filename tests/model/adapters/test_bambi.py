"""Bambi's models as targets."""

import numpy as np
import pandas as pd
import pytest

import mcmc_widgets as mw
from mcmc_widgets.model.coerce import as_model
from tests.agreement import miss, sampled

pytestmark = [pytest.mark.integration, pytest.mark.slow]
bmb = pytest.importorskip("bambi")

RNG = np.random.default_rng(0)
DATA = pd.DataFrame({"x": RNG.normal(10, 1, 60), "arm": np.tile(["a", "b", "c"], 20)})
DATA["y"] = 2 + 3 * DATA.x + (DATA.arm == "b") + RNG.normal(0, 0.2, 60)


def test_the_intercept_is_that_of_the_predictors_as_given():
    priors = dict.fromkeys(["Intercept", "x", "arm"], bmb.Prior("Flat"))
    run = sampled(bmb.Model("y ~ x + arm", DATA, priors=priors), draws=400, chains=2)
    design = np.column_stack([np.ones(60), DATA.x, DATA.arm == "b", DATA.arm == "c"])
    assert set(run.names) == {"sigma", "Intercept", "x", "arm[b]", "arm[c]"}
    coefficients = np.dstack([run["Intercept"], run["x"], run["arm"]])
    assert miss(coefficients, np.linalg.lstsq(design, DATA.y)[0]) < 4


def test_each_category_of_a_response_has_its_own_intercept():
    target = as_model(mw.Target.from_pymc(bmb.Model("arm ~ x", DATA, family="categorical")))
    position = target.space.position({"Intercept": [1, 2], "x": [0.5, -1]})
    centred = dict(zip(target.space.coordinate_names, position, strict=True))
    expected = np.array([1, 2]) + DATA.x.mean() * np.array([0.5, -1])
    assert [centred["Intercept[b]"], centred["Intercept[c]"]] == pytest.approx(expected)
    assert target.space.values(position) == pytest.approx([1, 2, 0.5, -1])
