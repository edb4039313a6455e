"""The overview, the list of findings and the pickers, on runs whose faults are known."""

import ipywidgets
import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.view.charts.marks import drawing_of, marks_of, points_of
from tests.widgets.bad_runs import hierarchy, imported, wandering
from tests.widgets.screen import Screen, controls


@pytest.fixture(scope="module")
def run():
    return imported(hierarchy())


def table(explorer):
    """The overview's rows from the top, each as its texts from the left."""
    rows = {}
    for mark in sorted(marks_of(explorer, "row name", "row figure"), key=lambda m: m.points[0, 0]):
        rows.setdefault(mark.points[0, 1], []).append(mark.text)
    return [rows[height] for height in sorted(rows, reverse=True)]


def click_row(explorer, label):
    screen = Screen(explorer)
    (mark,) = [each for each in marks_of(explorer, "row name") if each.text == label]
    (plot,) = [each for each in drawing_of(explorer).plots if each.name == "overview"]
    screen.say("pick", plot="overview", at=[0.5, plot.y.share(mark.points[0, 1])])
    assert not screen.error


def test_the_overview_has_the_figures_of_the_two_summaries_worst_first(run):
    rows, summary, chains = table(run.explore()), run.summary(), run.chain_summary()
    assert [row[0] for row in rows[1:4]] == ["tau", "theta (30)", "drifter"]
    for label, ess, r_hat in rows[1:6]:
        own = summary[summary.index.str.startswith(label.split()[0])]
        in_tail = own.ess_tail.min() < 400 <= own.ess_bulk.min()
        assert ess == (
            f"tail {own.ess_tail.min():,.0f}" if in_tail else f"{own.ess_bulk.min():,.0f}"
        )
        assert float(r_hat) == pytest.approx(own.r_hat.max(), abs=0.005)
    assert [row[:2] for row in rows[7:]] == [
        [f"chain {chain}", str(count)] for chain, count in chains.divergences.items()
    ]


def test_only_a_wide_or_a_bad_run_opens_with_the_overview(run):
    narrow, wide = (imported(hierarchy(size, bad=False)) for size in (3, 30))
    assert not narrow.diagnose() + wide.diagnose()
    runs = (narrow, wide, imported(hierarchy(3)))
    assert ["overview" in each.explore().charts for each in runs] == [False, True, True]
    assert run.explore(charts="trace").charts == ["trace"]


def test_a_click_shows_a_variable_or_picks_out_a_chain(run):
    explorer = run.explore()
    click_row(explorer, "fine1")
    assert explorer.axes[0] == controls(explorer)["across"].value == "fine1"
    click_row(explorer, "chain 1")
    dots = marks_of(explorer, "many draws")
    assert [mark.colour for mark in dots] == ["faded"] * 3 + ["pink"]
    assert np.array_equal(dots[-1].points[:, 0], run["fine1"][1])
    click_row(explorer, "chain 1")
    assert explorer.chain is None
    with pytest.raises(ValueError, match="no chain 4"):
        explorer.chain = 4


def test_every_variable_is_on_some_page():
    explorer = imported(hierarchy(scalars=10)).explore()
    seen = []
    for label in ("7 more…", "1 more…", "back to the worst…"):
        seen += [row[0] for row in table(explorer) if len(row) == 3 and row[0] != "variable"]
        click_row(explorer, label)
    assert sorted(seen) == sorted(
        ["tau", "theta (30)", "drifter", *(f"fine{k}" for k in range(10))]
    )
    assert table(explorer)[1][0] == "tau"


def test_a_stuck_chain_is_picked_out_and_hides_nothing_of_the_others():
    draws = np.random.default_rng(1).normal(size=(4, 300, 3))
    draws[3] = [0, 9, 0]
    explorer = mw.Run.from_draws(draws, ["a", "b", "c"]).explore()
    assert (explorer.axes[0], explorer.chain) == ("b", 3)
    rows, others = table(explorer), mw.Run.from_draws(draws[:3]).summary()
    assert rows[1][:2] == ["b", f"{others.ess_bulk.iloc[1]:,.0f}"]
    assert float(rows[-1][1].rstrip("%")) < 1


def test_the_overview_is_live_and_in_a_comparison():
    race = mw.compare(
        targets.gaussian(3), [samplers.random_walk, samplers.mala], charts="overview", pace="step"
    )
    assert race.figure()
    race.advance(100)
    for drawing, status in zip(race.frame().drawings, race.status.values(), strict=False):
        assert f"{status['ess']:,.0f}" in [mark.text for mark in drawing.marks]


def test_every_finding_is_listed_and_a_click_shows_it(run):
    explorer, findings = run.explore(), run.diagnose()
    screen = Screen(explorer)
    assert screen.words["finding"].splitlines() == [each.message for each in findings]
    by_code = {each.code: (number, each) for number, each in enumerate(findings)}
    explorer.axes = ["fine0", "fine1"]
    screen.say("finding", number=by_code["divergences"][0], panel=0)
    assert explorer.axes == list(findings[0].parameters[:2])
    assert drawing_of(explorer).plots[0].x.log
    explorer.show_finding(by_code["low_bfmi"][0])
    assert explorer.axes == ["tau", "energy"]
    with pytest.raises(ValueError, match="no finding 9"):
        explorer.show_finding(9)


def test_a_live_finding_shows_its_chain():
    def two_modes(x):
        return -((abs(x[0]) - 20) ** 2 + x[1] ** 2) / 2

    starts = [[20, 0]] * 3 + [[-20, 0]]
    explorer = mw.explore(two_modes, chains=4, start=starts, step_size=1.7, seed=1)
    explorer.advance(600)
    explorer.show_finding(
        [each.code for each in explorer.status["findings"]].index("not_converged")
    )
    assert explorer.chain == 3


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("theta[2]", "theta[2]"),
        ("DRIFT", "drifter"),
        ("theta 17", "theta[17]"),
        ("den", "log_density"),
    ],
)
def test_many_names_are_searched(run, typed, name):
    explorer = run.explore()
    up = controls(explorer)["up"]
    assert isinstance(up, ipywidgets.Combobox)
    up.value = typed
    assert (
        explorer.axes
        == ["tau", name]
        == [controls(explorer)[each].value for each in ("across", "up")]
    )
    assert controls(explorer)["up"] is up


def test_a_search_that_finds_nothing_says_so_and_changes_nothing(run):
    explorer = run.explore()
    screen, before = Screen(explorer), explorer.axes
    controls(explorer)["across"].value = "driftre"
    assert "Did you mean 'drifter'" in screen.error
    assert explorer.axes == before == [controls(explorer)[each].value for each in ("across", "up")]


def test_statistics_and_derived_quantities_go_on_the_axes_and_into_no_diagnosis():
    data = hierarchy(3)
    run = imported(data).derive(variance=lambda tau: tau**2)
    explorer = run.explore(axes=["variance", "energy"])
    assert controls(explorer)["across"].options[-3:] == ("variance", "log_density", "energy")
    expected = np.stack([run["variance"], data["energy__"]], axis=-1)
    assert np.array_equal(points_of(explorer, "many draws"), expected.reshape(-1, 2))
    diverged = expected[data["divergent__"]]
    assert sorted(points_of(explorer, "divergent").tolist()) == sorted(diverged.tolist())
    assert explorer.status["findings"] == run.diagnose()
    explorer.charts = ["posterior", "pairs", "autocorrelation", "overview"]
    assert "energy" not in [row[0] for row in table(explorer)]
    explorer.axes = "tau"
    assert drawing_of(explorer).plots[0].x.label == "tau"
    with pytest.raises(ValueError, match="two different"):
        explorer.axes = ["energy", "energy"]


def test_the_table_and_the_plots_of_a_run_put_the_worst_first(run):
    html = run._repr_html_()
    assert html.index("<th>tau</th>") < html.index("<th>drifter</th>")
    assert "10 more" in html
    data = hierarchy(3, bad=False)
    data["divergent__"] = data["tau"] < 0.3
    assert imported(data).plot_trace().axes[0].get_ylabel() == "tau"


def test_the_last_step_is_captioned_with_the_cause_until_the_axes_change(run):
    explorer = run.explore()
    assert (
        explorer.caption
        == next(each for each in run.diagnose() if each.cause == "funnel").explanation
    )
    explorer.seek(399)
    assert explorer.caption.startswith("Chain 0: Moved")
    explorer.seek(400)
    explorer.axes = ["fine0", "fine1"]
    assert explorer.caption.startswith("Chain 0: Moved")


def test_an_effect_that_two_scales_pin_has_its_ridge_in_an_inset():
    rng = np.random.default_rng(1)
    tau, lam = np.exp(0.5 * wandering(rng, 0.95)), np.exp(0.5 * wandering(rng, 0, 6))
    z = wandering(rng, 0, 6)
    z[..., 2] = 1 / (tau * lam[..., 2]) + 0.01 * z[..., 2]
    explorer = imported({"lam": lam, "z": z, "tau": tau, "divergent__": z[..., 2] < 0.2}).explore()
    assert explorer.axes == ["lam[2]", "z[2]"]
    (dots, _) = (mark.points for mark in marks_of(explorer, "recent") if mark.plot == "close-up")
    main = points_of(explorer, "many draws")
    assert stats.spearmanr(*dots.T).statistic < -0.99 < -0.8 < stats.spearmanr(*main.T).statistic
