"""Findings that hide nothing, and whose words fit the case."""

import pickle
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.base.formatting import percent
from mcmc_widgets.diagnostics.wording import r_hat_text
from mcmc_widgets.run import analysis_of
from tests import students
from tests.agreement import findings, miss, one_chain, sampled
from tests.diagnostics.shapes import by_code, causes_in, variables
from tests.models import failing_after, gamma, nan_outside, normal


def noise(*shape, rho=0.0):
    white = np.random.default_rng(0).standard_normal(shape)
    return signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], white, axis=1)


def codes(explorer):
    return [finding.code for finding in explorer.status["findings"]]


def as_float(text):
    return float(text.replace("−", "-").replace(",", ""))


@pytest.mark.parametrize("length", [1000, 1001, 2500])
def test_low_ess_is_the_bulk_ess_of_the_summary_at_any_length(length):
    run = mw.Run.from_draws(np.exp(2 * noise(4, length, 1, rho=1 - 140 / length)))
    ess = run.summary().ess_bulk.min()
    assert ess < 400
    assert f" {ess:.0f}," in findings(run)["low_ess"]


@pytest.mark.parametrize("side", [1, -1])
def test_low_ess_also_reads_the_tails(side):
    draws = np.clip(noise(4, 1000, 1), -1.5, None)
    draws[:, 500:560] = -2 - np.abs(draws[:, 500:560])  # One long visit to a tail.
    run = mw.Run.from_draws(side * draws)
    assert run.summary().ess_tail.min() < 400
    assert "low_ess" in findings(run)


@pytest.mark.parametrize("size", [1, 2.5])
def test_a_rare_column_is_not_stuck_and_hides_nothing(size):
    draws = noise(4, 1000, 2)
    draws[..., 1] = size * (draws[..., 1] > 2.8)
    draws[0, :, 1] = 0
    assert findings(mw.Run.from_draws(draws)) == {}
    draws[1, :, 0] += 5
    assert by_code(mw.Run.from_draws(draws))["not_converged"].parameters == ("x[0]",)


def test_a_stuck_chain_hides_nothing_about_the_others():
    draws = noise(4, 1000, 2)
    draws[0], draws[1, :, 1] = 0.5, draws[1, :, 1] + 5
    assert {"stuck", "not_converged"} <= set(findings(mw.Run.from_draws(draws)))


def test_a_widget_lists_every_finding():
    funnel = targets.funnel()
    target = mw.Target(lambda x: funnel(x) if x[0] < 3 else np.nan, [0, 0], grad=funnel.grad)
    explorer = mw.explore(target, samplers.nuts, step_size=0.9, seed=1)
    explorer.advance(400)
    assert {"divergences", "nan"} <= set(codes(explorer))
    words = " ".join(
        text.get_text() for text in explorer.figure().artists if hasattr(text, "get_text")
    )
    assert "NaN" in words
    assert "divergences" in words


@pytest.mark.parametrize("sampler", [samplers.random_walk, samplers.mala, samplers.hmc])
def test_a_caption_calls_nan_nan(sampler):
    explorer, captions = mw.explore(nan_outside, sampler, start=0.5, step_size=0.6, seed=1), []
    for _ in range(30):
        explorer.advance()
        captions.append(explorer.caption)
    assert any("is NaN" in caption for caption in captions)
    assert not any("is zero" in caption for caption in captions)


@pytest.mark.parametrize("sampler", [samplers.ula, samplers.adam])
def test_a_sampler_with_no_test_blames_nan_and_not_its_step(sampler):
    with pytest.raises(mw.SamplerError, match="log_density is NaN") as caught:
        one_chain(lambda x: x[0] if x[0] < 2 else np.nan, sampler, 5000, start=0, step_size=0.1)
    assert "step_size" not in str(caught.value)


@pytest.mark.parametrize("build", [targets.funnel, targets.eight_schools])
def test_divergences_are_not_met_with_run_longer(build):
    found = findings(sampled(build(), draws=300, warmup=200, reparameterize=False))
    assert "divergences" in found
    assert not any("run.extend" in message for message in found.values())


@pytest.mark.parametrize("sampler", [samplers.random_walk, samplers.nuts])
def test_a_run_that_stopped_in_warm_up_has_no_r_hat(sampler):
    def interrupt():
        raise KeyboardInterrupt

    run = sampled(failing_after(30_000, interrupt), sampler, start=0, warmup=50_000)
    assert list(findings(run)) == ["not_converged"]
    assert run.summary()[["r_hat", "ess_bulk"]].isna().all(axis=None)


def test_in_a_widget_the_advice_is_to_tune_and_only_until_that_is_done():
    explorer = mw.explore(targets.gaussian(correlation=0.995), seed=1)
    explorer.advance(1000)
    assert "Press Tune" in findings(explorer.run)["low_ess"]
    explorer.tune()
    explorer.advance(200)
    assert "Tune" not in findings(explorer.run)["low_ess"]
    assert (
        "leave step_size"
        in findings(sampled(normal, samplers.mala, start=0, step_size=1e-3))["low_ess"].lower()
    )


@pytest.mark.parametrize(
    ("build", "sampler", "words"),
    [
        (targets.normal_mean, samplers.rejection, "tolerance"),
        (targets.eight_schools, samplers.accept_reject, "Markov chain"),
    ],
)
def test_a_widget_says_early_why_nothing_is_kept(build, sampler, words):
    explorer = mw.explore(build(), sampler, seed=1)
    explorer.advance(100)
    assert words in explorer.status["findings"][0].message


@given(st.floats(1.0100001, 50), st.floats(1e-7, 1 - 1e-7))
def test_a_figure_is_never_rounded_on_to_its_limit(r_hat, share):
    assert as_float(r_hat_text(r_hat)) > 1.01
    assert 0 < as_float(percent(share)[:-1]) < 100


def test_sentences_that_rounding_made_false():
    with pytest.raises(ValueError, match=r"2\.01 GB, past the limit of 2 GB"):
        sampled(normal, start=0, draws=62_800_000)
    explorer = mw.explore(targets.gaussian(), samplers.mala, step_size=1e-6, seed=1)
    explorer.advance()
    assert "1 times" not in explorer.caption
    explorer = mw.explore(targets.gaussian(), students.walk, seed=1)
    explorer.controls["step_size"].value = 10 ** np.log10(5)
    assert "step_size=5.0)" in explorer.code


@pytest.mark.parametrize(
    ("target", "sampler", "tuned"),
    [(gamma(), samplers.mala, False), (stats.beta(2, 5), samplers.random_walk, True)],
)
def test_a_caption_gives_the_ratio_of_the_density_that_is_drawn(target, sampler, tuned):
    explorer = mw.explore(target, sampler, seed=1)
    if tuned:
        explorer.tune()
    explorer.advance(20)
    trace = analysis_of(explorer.run).trace
    for step in range(trace.steps - 15, trace.steps):
        explorer.seek(step)
        there, here = trace["proposal"][0, step], trace["position"][0, step - 1]
        if said := re.search(r"is (\S+) times the density at", explorer.caption):
            expected = np.exp(trace.info.target(there) - trace.info.target(here))
            assert as_float(said[1]) == pytest.approx(expected, rel=0.05)
    assert said or "about the same" in explorer.caption


@pytest.mark.parametrize("far", [[9, -4, 6], [-3, 0, 12]])
def test_two_modes_are_no_funnel(far):
    draws = noise(4, 1000, 3)
    draws[0] = far + 0.6 * draws[0]
    draws[1, :200] = far + 0.6 * draws[1, :200]
    assert "funnel" not in causes_in(mw.Run.from_draws(draws))


@pytest.mark.parametrize("distribution", [stats.beta(0.1, 0.1), stats.gamma(0.1, loc=5)])
@pytest.mark.slow
def test_a_bound_that_is_declared_is_not_asked_for(distribution):
    assert "floating point" in findings(sampled(distribution, draws=500))["wall"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("build", "scale", "effects"),
    [(targets.eight_schools, "tau", "theta"), (targets.funnel, "v", "x")],
)
def test_the_defaults_remove_a_funnel_as_advised_and_say_so(build, scale, effects):
    bad = sampled(build(), draws=500, reparameterize=False)
    assert bad.diagnose()[0].cause == "funnel"
    assert "reparameterize" in bad.diagnose()[0].explanation
    assert bad.remarks == []
    good = sampled(build(), draws=500)
    assert good.divergences < bad.divergences / 5
    assert miss(good.draws, build().exact.mean) < 4
    (remark,) = pickle.loads(pickle.dumps(good.derive(one=lambda: 1))).remarks
    assert remark.code == "reparameterized"
    assert list(dict.fromkeys(variables(remark.parameters))) == [scale, effects]
