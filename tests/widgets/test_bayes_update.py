import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets.view.bayes.distributions import Beta, Gamma, poisson_chances, predictive_chances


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
        return [key.text for key in widget.frame().drawings[0].legend]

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


def marks_of(widget):
    return {mark.text: mark.points for mark in widget.frame().drawings[0].marks}


@pytest.mark.parametrize("data", [[0.3, 0.1 + 0.2], [1e9, 1e9 + 1e-7, 1e9], [2.0] * 50])
def test_data_that_differ_only_by_rounding_share_a_bar(data):
    (left, _), (_, height), _, (right, _) = marks_of(mw.bayes_update(data))["data"]
    assert left < data[0] < right
    assert 0.8 < height * (right - left) <= 1


@settings(max_examples=20)
@given(st.floats(0.2, 50), st.floats(0.2, 50), st.integers(0, 5), st.booleans())
def test_counts_give_prior_times_likelihood(first, second, n, binomial):
    data = np.array([1, 0, 1, 1, 0] if binomial else [3, 0, 7, 2, 2])
    widget = mw.bayes_update(data, "binomial" if binomial else "poisson")
    for slider, value in zip(widget.controls.values(), (first, second, n), strict=True):
        slider.value = value
    x = np.linspace(0.1, 0.9, 5)
    prior = stats.beta(first, second) if binomial else stats.gamma(first, scale=1 / second)
    each = (stats.bernoulli if binomial else stats.poisson).logpmf(data[:n, None], x)
    assert np.ptp(widget.posterior.logpdf(x) - prior.logpdf(x) - each.sum(axis=0)) < 1e-3
    assert all(np.isfinite(marks_of(widget)[name]).all() for name in ("prior", "posterior"))
    widget.close()


def test_seven_heads_in_ten():
    widget = mw.bayes_update(model="binomial")
    widget.draw()
    marks = marks_of(widget)
    assert widget.posterior.args == (8, 4)
    assert marks["data"][1::4, 1] == pytest.approx([0.3, 0.7])
    assert marks["chance of the next"][1::3, 1] == pytest.approx([1 / 3, 2 / 3])
    assert marks["data, at a posterior draw"][1::3, 1].sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("data", "model", "prior", "words"),
    [
        ([7, 10], "binomial", {}, "7 at position 0, but binomial data must be 0s and 1s"),
        ([1, 2.5], "poisson", {}, "2.5 at position 1"),
        ([-1], "poisson", {}, "must be counts"),
        ([1], "poison", {}, "Did you mean 'poisson'"),
        ([1], "poisson", {"prior_rate": 0}, "prior_rate must be above 0"),
        ([1], "normal", {"prior_a": 2}, "belongs to model='binomial'"),
    ],
)
def test_what_does_not_suit_the_model_is_named(data, model, prior, words):
    with pytest.raises((ValueError, TypeError), match=words):
        mw.bayes_update(data, model, **prior)


@pytest.mark.parametrize(
    ("data", "model", "prior"),
    [
        (None, "normal", {"prior_sd": 1000}),
        ([1e6 + 1, 1e6 - 1], "normal", {"prior_mean": 0, "prior_sd": 1e7}),
        (np.linspace(-2, 2, 10_000), "normal", {}),
        ([40_000, 40_100], "poisson", {"prior_shape": 0.001, "prior_rate": 0.001}),
        ([1] * 30 + [0] * 100_000, "binomial", {}),
    ],
)
def test_the_posterior_is_never_a_hairline(data, model, prior):
    widget = mw.bayes_update(data, model, **prior)
    for seen in (widget.controls["n"].value, 1):
        widget.controls["n"].value = seen
        axis = widget.frame().drawings[0].plots[0].x
        low, high = map(axis.share, widget.posterior.interval(0.95))
        assert 0 <= low < low + 0.05 < high <= 1


def test_a_vague_prior_leaves_room_for_the_data():
    widget = mw.bayes_update(prior_sd=1000)
    axis, bars = widget.frame().drawings[0].plots[1].x, marks_of(widget)["data"][:, 0]
    assert 0 < axis.share(bars.min()) < axis.share(bars.max()) - 0.15 < 0.85


SIZES = st.floats(-2, 7).map(lambda power: 10**power)


@settings(max_examples=30, derandomize=True)
@given(SIZES, SIZES)
def test_the_beliefs_agree_with_scipy(first, second):
    shares = np.array([0.01, 0.3, 0.5, 0.8, 0.995])
    for ours, theirs in [
        (Beta(first, second), stats.beta(first, second)),
        (Gamma(first, second), stats.gamma(first, scale=1 / second)),
    ]:
        x = theirs.ppf(shares)
        assert ours.moments == pytest.approx((theirs.mean(), theirs.std()))
        assert ours.ppf(shares) == pytest.approx(x, abs=0.01 * theirs.std())
        x = x[(x > 1e-100) & (x != 1)]
        assert ours.pdf(x) == pytest.approx(theirs.pdf(x), rel=1e-5)


@pytest.mark.parametrize(("shape", "rate"), [(0.001, 0.001), (32, 11), (4e4, 3), (1e9, 2)])
def test_the_chances_of_counts_agree_with_scipy(shape, rate):
    mean = shape / rate
    edges = np.ceil((mean + 5) / 40) * np.arange(61) - 0.5
    exact = np.diff(stats.nbinom(shape, rate / (rate + 1)).cdf(edges))
    assert predictive_chances(Gamma(shape, rate), edges) == pytest.approx(exact, abs=0.005)
    exact = np.diff(stats.poisson(mean).cdf(edges))
    assert poisson_chances(mean, edges) == pytest.approx(exact, abs=0.005)
