"""`Run.from_draws` on arrays, and what an import does with columns that are not finite."""

import tracemalloc

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import signal

import mcmc_widgets as mw
from tests.agreement import findings

NOISE = np.random.default_rng(0).standard_normal((4, 500, 3))


def autoregressive(rho, shape):
    noise = np.random.default_rng(0).standard_normal(shape)
    return signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], noise, axis=1)


@pytest.mark.parametrize(
    ("array", "names", "shape"),
    [
        (NOISE[0], None, (1, 500, 3)),
        (NOISE[0].tolist(), None, (1, 500, 3)),
        (NOISE[0, :, 0], None, (1, 500, 1)),
        (NOISE[..., 0], ["a"], (4, 500, 1)),
        (list(NOISE), None, (4, 500, 3)),
        (NOISE[0, :2], ["a", "b", "c"], (1, 2, 3)),
    ],
)
def test_shapes(array, names, shape):
    run = mw.Run.from_draws(array, names)
    assert np.array_equal(run.draws, np.reshape(array, shape))
    assert not np.shares_memory(run.draws, NOISE)


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (NOISE.swapaxes(0, 1), r"more chains \(500\) than draws.*swapaxes"),
        (autoregressive(0.9, (100, 10_000, 2)).swapaxes(0, 1), "swapaxes"),
        (NOISE[..., 0], r"array\[..., None\]"),
        (NOISE * np.nan, "NaN"),
        (NOISE * 1j, "complex"),
        ([], "empty"),
        ([NOISE[0], NOISE[1, :420]], r"unequal lengths \(500, 420\).*chain\[:420\]"),
        ([NOISE[0, :90, 0], NOISE[1, :, 0]], r"unequal lengths \(90, 500\)"),
        ([NOISE[0], NOISE[1, :, :1]], r"Chain 1 has shape \(500, 1\)"),
    ],
)
def test_draws_that_make_no_sense(array, words):
    with pytest.raises(ValueError, match=words):
        mw.Run.from_draws(array)


@pytest.mark.parametrize(
    ("rho", "shape"), [(0, (10_000, 100, 2)), (0.95, (300, 20, 1)), (-0.7, (300, 20, 3))]
)
def test_many_short_chains_are_accepted(rho, shape):
    assert mw.Run.from_draws(autoregressive(rho, shape)).draws.shape == shape


def with_a_bad_column(bad, column):
    draws = NOISE.copy()
    draws[1:, ::7, column] = bad
    with pytest.warns(UserWarning, match=rf"Set aside .*: {'abc'[column]}\."):
        return mw.Run.from_draws(draws, ["a", "b", "c"]), draws


@pytest.mark.parametrize(("bad", "column"), [(np.nan, 0), (np.inf, 2), (-np.inf, 1)])
def test_a_column_that_is_not_finite_is_set_aside(bad, column):
    run, draws = with_a_bad_column(bad, column)
    name, clean = run.names[column], mw.Run.from_draws(NOISE, run.names)
    assert np.array_equal(run.draws, draws, equal_nan=True)
    assert run.summary().loc[name].isna().all()
    pd.testing.assert_frame_equal(run.summary().drop(name), clean.summary().drop(name))
    assert findings(run) == {}
    assert "nan" in run._repr_html_()


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_it_hides_no_finding_about_the_others(bad):
    draws = np.repeat(NOISE[:, :250], 2, axis=1)
    draws[0, :, 1] += 9
    draws[:, 5, 0] = bad
    with pytest.warns(UserWarning, match="Set aside"):
        run = mw.Run.from_draws(draws, ["a", "b", "c"])
    assert "about b" in findings(run)["not_converged"]
    assert run.acceptance_rate == 0.5


@pytest.mark.slow
@pytest.mark.parametrize(("bad", "column"), [(np.nan, 0), (np.inf, 2)])
@pytest.mark.parametrize(
    "picture", ["plot_trace", "plot_autocorrelation", "plot_posterior", "explore"]
)
def test_pictures_survive_it(picture, bad, column):
    run, _ = with_a_bad_column(bad, column)
    figure = getattr(run, picture)()
    if picture == "explore":
        figure.seek(300)
        figure = figure.figure()
    assert "b" in {text for axes in figure.axes for text in (axes.get_xlabel(), axes.get_ylabel())}
    plt.close(figure)


def test_masked_values_are_missing():
    masked = np.ma.masked_array(NOISE, np.zeros(NOISE.shape, bool))
    masked[2, 3, 1] = np.ma.masked
    with pytest.warns(UserWarning, match=r"x\[1\]"):
        assert np.isnan(mw.Run.from_draws(masked).draws).sum() == 1


@pytest.mark.parametrize(
    "form", [np.asarray, np.float32, list, lambda draws: mw.Run.from_draws(draws).to_dataframe()]
)
def test_a_large_import_is_copied_once(form):
    draws = np.random.default_rng(0).standard_normal((4, 2000, 100))
    given = form(draws)
    tracemalloc.start()
    mw.Run.from_draws(given)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * draws.nbytes


@pytest.mark.parametrize("rho", [0, -0.3])
def test_swapped_axes_do_not_hide_a_stray_chain(rho):
    draws = autoregressive(rho, (64, 500, 3))
    draws[5, :, 1] += 3
    with pytest.raises(ValueError, match="swapaxes"):
        mw.Run.from_draws(draws.swapaxes(0, 1))
    assert mw.Run.from_draws(list(draws.swapaxes(0, 1))).draws.shape == (500, 64, 3)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
@pytest.mark.parametrize("chains", [4, 50])
def test_chains_that_take_turns_are_told_apart(form, chains):
    draws = autoregressive(0.8, (chains, 300, 2))
    with pytest.warns(UserWarning, match=f"{chains} chains in turn"):
        run = mw.Run.from_draws(form(draws.swapaxes(0, 1).reshape(-1, 2)))
    assert np.array_equal(run.draws, draws)


@pytest.mark.parametrize("rho", [-0.9, -0.5, 0, 0.5, 0.999])
def test_one_chain_stays_one_chain(rho):
    assert len(mw.Run.from_draws(autoregressive(rho, (1, 6000, 2))[0]).draws) == 1
