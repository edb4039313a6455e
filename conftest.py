"""What every test and doctest shares."""

import matplotlib
import numpy as np
import pytest
from hypothesis import settings
from scipy import stats

import mcmc_widgets as mw

matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# Each of these imports its library, and `tests/model/adapters` covers it where that is installed.
collect_ignore_glob = ["mcmc_widgets/model/adapters/*"]


@pytest.fixture(autouse=True)
def _doctest_names(doctest_namespace):
    doctest_namespace.update(np=np, mw=mw, targets=mw.targets, samplers=mw.samplers, stats=stats)
