import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import mcmc_widgets as mw


def test_the_default_posterior():
    posterior = mw.bayes_update().posterior
    assert (posterior.mean(), posterior.std()) == pytest.approx((-0.110301, 0.222222), abs=1e-6)


@given(st.floats(-3, 3), st.floats(0.3, 5), st.floats(0.3, 3), st.integers(0, 4))
def test_the_sliders_give_prior_times_likelihood(prior_mean, prior_sd, sigma, n):
    data = np.array([0.3, -1.2, 2.0, 0.9])
    widget = mw.bayes_update(data, prior_mean=0)
    for name, value in {
        "prior_mean": prior_mean,
        "prior_sd": prior_sd,
        "sigma": sigma,
        "n": n,
    }.items():
        widget.controls[name].value = value
    mu = np.linspace(-2, 2, 5)
    product = stats.norm.logpdf(mu, prior_mean, prior_sd)
    product += stats.norm.logpdf(data[:n, None], mu, sigma).sum(axis=0)
    assert np.ptp(widget.posterior.logpdf(mu) - product) < 1e-4
    widget.close()


@pytest.mark.parametrize("form", [list, pd.Series, pd.DataFrame])
def test_data_in_any_form(form):
    assert mw.bayes_update(form([1, 2, 4])).posterior.mean() == pytest.approx(8 / 3.25)


def test_the_truth_is_drawn_only_where_it_is_known_and_draws_on_request():
    def legend(widget):
        return [key.text for key in widget._picture(2).drawings[0].legend]

    own = mw.bayes_update([5.0])
    assert "true density of the data" in legend(mw.bayes_update())
    assert legend(own) == ["prior", "posterior", "likelihood, scaled", "data"]
    own.draw()
    assert legend(own)[4:] == ["data, at a prior draw", "data, at a posterior draw"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [({"data": []}, "empty"), ({"data": [np.nan]}, "NaN"), ({"sigma": 0}, "sigma")],
)
def test_senseless_arguments_are_named(arguments, words):
    with pytest.raises(ValueError, match=words):
        mw.bayes_update(**arguments)
