"""Files that CmdStan 2.39 wrote for `stan/schools.stan`. Each has its settings in its header."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mcmc_widgets as mw
from tests.agreement import findings

FOLDER = Path(__file__).parent / "stan"
CHAINS = [FOLDER / "nuts_1.csv", FOLDER / "nuts_2.csv"]
TABLES = [pd.read_csv(path, comment="#") for path in CHAINS]
KEPT = pd.concat(table[60:] for table in TABLES)


@pytest.mark.parametrize(
    "read",
    [
        lambda: mw.Run.from_stan(CHAINS),
        lambda: mw.Run.from_stan(str(FOLDER / "nuts_*.csv")),
        lambda: mw.Run.from_draws(TABLES),
        lambda: mw.Run.from_draws([table.iloc[:, ::-1] for table in TABLES]),
        lambda: mw.Run.from_draws(pd.concat(TABLES)),
    ],
)
def test_warm_up_is_left_out_and_arrays_are_arrays(read):
    run = read()
    assert np.array_equal(run["mu"], KEPT["mu"].to_numpy().reshape(2, 40))
    assert run["theta"].shape == (2, 40, 3)
    np.testing.assert_allclose(run["grid"][1, 7] - run["mu"][1, 7], [[11, 12, 13], [21, 22, 23]])
    assert run.divergences == KEPT["divergent__"].sum()
    assert run.chain_summary().step_size.tolist() == KEPT["stepsize__"].unique().tolist()


def test_the_limit_on_the_depth_is_the_runs_own():

    assert "max_depth" in findings(mw.Run.from_stan(CHAINS))
    assert "max_depth" not in findings(mw.Run.from_draws(TABLES))


def test_a_simulated_quantity_is_no_sign_of_a_move():
    table = TABLES[0][60:]
    stuck = table.iloc[np.repeat(np.arange(10), 4)].assign(y_new=np.arange(40.0))
    assert mw.Run.from_draws(stuck).acceptance_rate <= 0.25


@pytest.mark.parametrize(
    ("name", "draws", "biased"),
    [("thin", 5, False), ("fixed", 20, False), ("advi", 30, True), ("pathfinder", 30, True)],
)
def test_other_methods_and_settings(name, draws, biased):
    run = mw.Run.from_stan(FOLDER / f"{name}.csv")
    assert run.draws.shape == (1, draws, 12)
    assert ("biased" in findings(run)) == biased


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text[: text.rindex("# \n#  Elapsed")] + "-3.1,0.9,0.2",
    ],
)
def test_a_file_from_windows_or_with_a_half_written_line(saved, tmp_path):
    (tmp_path / "a.csv").write_bytes(saved(CHAINS[0].read_text()).encode())
    assert np.array_equal(mw.Run.from_stan(tmp_path).draws, mw.Run.from_stan(CHAINS[0]).draws)


@pytest.mark.parametrize(
    ("paths", "error", "words"),
    [
        (FOLDER / "none_*.csv", FileNotFoundError, "No file matches"),
        (FOLDER / "optimize.csv", ValueError, "makes no draws"),
        (FOLDER / "schools.stan", ValueError, "not a CSV file as CmdStan writes it"),
        ([CHAINS[0], FOLDER / "advi.csv"], ValueError, "other columns"),
        ([CHAINS[0], FOLDER / "thin.csv"], ValueError, r"unequal lengths \(40, 5\)"),
    ],
)
def test_files_that_make_no_run(paths, error, words):
    with pytest.raises(error, match=words):
        mw.Run.from_stan(paths)


def test_a_spreadsheets_error_is_not_taken_for_a_comment(tmp_path):
    text = (FOLDER / "thin.csv").read_text().replace("\n-3.8088205,", "\n#VALUE!,")
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(ValueError, match="#VALUE!"):
        mw.Run.from_stan(tmp_path / "a.csv")
