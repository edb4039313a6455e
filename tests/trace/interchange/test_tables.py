"""Runs to and from pandas."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mcmc_widgets as mw
from mcmc_widgets.base.names import Variable, by_name, variables_in
from mcmc_widgets.run import analysis_of
from tests.agreement import findings

NOISE = np.random.default_rng(0).standard_normal((4, 50, 6))
RUN = mw.Run.from_draws(NOISE, ["mu", "energy", "b[0, 0]", "b[0, 1]", "b[1, 0]", "b[1, 1]"])


@pytest.mark.parametrize(
    "reshaped",
    [
        lambda table: table,
        lambda table: table.reset_index(),
        lambda table: table.reset_index().sample(frac=1, random_state=0),
        lambda table: table.reset_index("chain"),
        lambda table: table.reset_index().drop(columns="draw"),
        lambda table: table.swaplevel().sort_index(),
        lambda table: table.rename_axis(["chain", "step"]),
        lambda table: table.rename(index=dict(enumerate("abcd")), level="chain").reset_index(),
        lambda table: [chain.reset_index(drop=True) for _, chain in table.groupby("chain")],
    ],
)
def test_the_chains_come_back(reshaped):
    back = mw.Run.from_draws(reshaped(RUN.to_dataframe()))
    assert back.names == RUN.names
    assert np.array_equal(back.draws, NOISE)


def test_a_table_as_cmdstanpy_makes_it():
    """All floats, counted from 1, with `draw__` running on and a matrix down its columns."""
    row = np.arange(200.0)
    table = pd.DataFrame({"chain__": row // 50 + 1, "iter__": row % 50 + 1, "draw__": row + 1})
    table = table.assign(lp__=-row, accept_stat__=0.9, stepsize__=table.chain__ / 10)
    table = table.assign(treedepth__=np.where(row % 4, 3.0, 10), n_leapfrog__=7.0)
    table = table.assign(divergent__=1.0 * np.isin(row, [3, 120]), energy__=row)
    names = [f"m[{i},{j}]" for j in (1, 2, 3) for i in (1, 2)]
    table[names] = NOISE.reshape(200, 6)
    run = mw.Run.from_draws(table)
    assert run.names == names
    assert np.array_equal(run["m"], NOISE.reshape(4, 50, 3, 2).swapaxes(2, 3))
    assert run.divergences == 2
    assert analysis_of(run).divergences.values.tolist() == [
        NOISE[0, 3].tolist(),
        NOISE[2, 20].tolist(),
    ]
    assert "25" in findings(run)["max_depth"]
    assert analysis_of(run).trace.info.step_sizes == (0.1, 0.2, 0.3, 0.4)
    assert np.array_equal(analysis_of(run).column("energy").ravel(), row)


@pytest.mark.parametrize("flat", [False, True])
def test_further_levels_are_the_entries_of_arrays(flat):
    index = pd.MultiIndex.from_product(
        [range(4), range(50), ["z", "a"], ["p", "q", "r"]], names=["chain", "draw", "row", "col"]
    )
    columns = {
        "mu": np.repeat(NOISE[..., 0], 6),
        "v": np.repeat(NOISE[..., :2], 3),
        "m": NOISE.ravel(),
    }
    table = pd.DataFrame(columns, index)
    run = mw.Run.from_draws(table.reset_index() if flat else table)
    assert run.names[:5] == ["mu", "v[z]", "v[a]", "m[z, p]", "m[z, q]"]
    assert np.array_equal(run["v"], NOISE[..., :2])
    assert np.array_equal(run["m"], NOISE.reshape(4, 50, 2, 3))


def test_a_parameter_may_be_called_draw():
    table = pd.DataFrame(NOISE[0, :, :2], columns=["win", "draw"])
    assert mw.Run.from_draws(table).names == ["win", "draw"]


@pytest.mark.parametrize(
    ("spoilt", "words"),
    [
        (lambda table: table.iloc[:-8], r"unequal lengths \(50, 50, 50, 42\)"),
        (lambda table: table.rename_axis([None, None]), "rename_axis"),
        (lambda table: table.droplevel("chain"), "several rows for one draw"),
        (lambda table: table.assign(model="first"), "'model' does not hold numbers"),
    ],
)
def test_a_table_that_makes_no_sense(spoilt, words):
    with pytest.raises(ValueError, match=words):
        mw.Run.from_draws(spoilt(RUN.to_dataframe()))


def test_a_table_is_a_copy():
    table = RUN.to_dataframe()
    table.iloc[0, 0] = 99
    assert np.array_equal(RUN.draws, NOISE)


@pytest.mark.parametrize(
    "coords",
    [
        (["Portland, OR", "Portland, ME"],),
        (["(0, 1]", "(1, 2]", "(2, 3]"], ["a[1]", "b"]),
        (["x", "y"], ["Bronx, NY", "Aitkin", "a, b, c"]),
        ([0], [0, 1], [0]),
        (["02139", "10001"], [1.5, 2.5], [3, 1]),
    ],
)
def test_a_shape_is_read_from_the_names_alone(coords):
    variable = Variable("v", tuple("ijk"[: len(coords)]), coords)
    ((found, columns),) = variables_in(variable.names)
    assert (found.shape, found.names) == (variable.shape, variable.names)
    assert columns.ravel().tolist() == list(range(columns.size))


LABELS = st.lists(st.text("a1, []", max_size=4), min_size=1, max_size=3, unique=True)


@settings(derandomize=True, deadline=None)
@given(st.lists(LABELS, min_size=1, max_size=3))
def test_any_labels_are_gathered_whole(coords):
    variable = Variable("v", tuple("ijk"[: len(coords)]), tuple(coords))
    names = list(dict.fromkeys(variable.names))
    places = np.arange(len(names))
    assert sorted(by_name(places, names, "v").flat) == places.tolist()
    assert by_name(places, names, "v", [variable]).shape == variable.shape


@pytest.mark.parametrize("shift", [0.7, -1.0])
def test_weights_are_used(shift):
    x = np.random.default_rng(0).standard_normal(20_000)
    table = pd.DataFrame({"x": x, ".log_weight": shift * x, ".chain": np.arange(20_000) // 5000})
    row = mw.Run.from_draws(table).summary().loc["x"]
    assert abs(row["mean"] - shift) < 4 * row.mcse_mean
    # The variance of this importance-sampling estimate is known in closed form.
    exact = np.sqrt(np.exp(shift**2) * (1 + shift**2) / len(x))
    assert row.mcse_mean > 0.8 * exact


@pytest.mark.parametrize("name", ["weight", "log_weight"])
def test_a_column_that_may_hold_weights_gets_a_message(name):
    table = pd.DataFrame(np.abs(NOISE[0, :, :2]), columns=["x", name])
    with pytest.raises(ValueError, match=r"\.log_weight"):
        mw.Run.from_draws(table)
    assert mw.Run.from_draws(table, ["x", name]).names == ["x", name]


@pytest.mark.parametrize("flag", ["numerical_error", "diverging"])
def test_tables_from_turing_and_arviz(flag):
    table = RUN.to_dataframe()[["mu"]].reset_index().rename(columns={"draw": "iteration"})
    table = table.assign(step_size=0.1 + table.chain, lp=-(table.mu**2), **{flag: table.mu > 1})
    run = mw.Run.from_draws(table)
    assert (run.names, run.divergences) == (["mu"], (NOISE[..., 0] > 1).sum())
    assert run.chain_summary().step_size.tolist() == [0.1, 1.1, 2.1, 3.1]


@pytest.mark.parametrize("shape", [(12,), (2, 11)])
def test_entries_that_were_sorted_as_text_get_their_order_back(shape):
    draws = np.random.default_rng(0).standard_normal((2, 30, *shape))
    names = [f"theta{list(index)}" for index in np.ndindex(*shape)]
    table = mw.Run.from_draws(draws.reshape(2, 30, -1), names).to_dataframe()
    assert np.array_equal(mw.Run.from_draws(table.sort_index(axis=1))["theta"], draws)
