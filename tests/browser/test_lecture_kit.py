"""Every sampler, every preset, the comparison, the cloud and `bayes_update`."""

import numpy as np
import pytest
from playwright.sync_api import expect

from mcmc_widgets.engine.bound_sampler import BUILT_IN
from mcmc_widgets.widgets.presets import PRESETS
from tests.browser.driver import quiet
from tests.widgets.test_replay_of_the_log import rerun

pytestmark = pytest.mark.browser


def play(notebook, widget, steps):
    before = widget.pixels()
    widget.press("Play")
    widget.wait_for_step(widget.step + steps)
    # A sampler that ends may have paused by itself.
    widget.root.evaluate("(root) => root.querySelector('.mcmc-play.mod-active')?.click()")
    quiet(notebook.page)
    expect(widget.error).to_have_count(0)
    assert widget.pixels() != before


def test_each_sampler_plays(notebook, show):
    widget = show("mw.explore(seed=1, speed=25)")
    for name in BUILT_IN:
        widget.pick("sampler", name)
        play(notebook, widget, 4)
        assert notebook.python("repr(e)").startswith(f"<Explorer of {name} ")
        expect(widget.caption).to_have_text(notebook.python("e.caption"))
        assert notebook.python("len(log())") == 0, name


def test_each_preset_plays_and_its_code_repeats_it(notebook, show):
    widget = show("mw.explore()")
    widget.press("Show code")
    code, source = widget.root.locator("pre").first, widget.root.locator("pre").last
    for name, preset in PRESETS.items():
        widget.pick("preset", name)
        expect(widget.root).to_contain_text(preset.watch)
        play(notebook, widget, 2)
        expect(source).to_contain_text(f"def {preset.sampler}(")
        draws = notebook.python("e.run.draws.tolist()")
        assert np.array_equal(rerun(code.inner_text()).run.draws, draws), name


def test_more_parameters_and_several_chains(notebook, show):
    widget = show("mw.explore(seed=1, chains=3, speed=200)")
    widget.pick("sampler", "nuts")
    widget.pick("target", "eight_schools")
    widget.pick("across", "theta[2]")
    expect(widget.canvas).to_have_attribute("aria-label", "Plot of tau against theta[2]")
    play(notebook, widget, 100)
    expect(widget.status).to_contain_text("R-hat")
    expect(widget.root.locator(".mcmc-legend")).to_contain_text("chain 2")


def test_a_cloud(notebook, show):
    widget = show("mw.explore(targets.banana(), chains=1000, seed=1, speed=30)")
    play(notebook, widget, 20)
    expect(widget.caption).to_contain_text("one of 1,000 chains")
    shape, sd = notebook.python("[e.run.draws.shape, e.run.draws[:, -1, 0].std()]")
    assert shape == [1000, widget.step, 2]
    expect(widget.status).to_contain_text(f"sd of x {sd:.3g} (exact 2)")


def test_a_comparison(notebook, show):
    four = "[samplers.random_walk, samplers.mala, samplers.hmc, samplers.nuts]"
    widget = show(f"mw.compare(targets.banana(), {four}, seed=1, speed=2000)")
    play(notebook, widget, 2000)
    canvases = widget.root.locator("canvas[data-step]").all()
    shown = [int(canvas.get_attribute("data-step")) for canvas in canvases]
    assert shown == notebook.python("[run.draws.shape[1] for run in e.runs.values()]")
    assert shown[0] > shown[1] > shown[2]
    expect(widget.root.locator(".mcmc-title").nth(3)).to_have_text("nuts")
    expect(widget.root.locator("canvas").last).to_have_attribute(
        "aria-label", "Plot of ESS for 1,000 evaluations"
    )
    widget.slider("n_steps").press("ArrowRight")
    quiet(notebook.page)
    assert notebook.python("[len(chain.log) for chain in e.animation.recordings]") == [0, 0, 1, 0]


def test_bayes_update_follows_a_drag(notebook, show):
    widget, page = show("mw.bayes_update()"), notebook.page
    expect(widget.status).to_contain_text("posterior mean −0.110")
    box, pictures = widget.slider("prior_sd").bounding_box(), {widget.pixels()}
    page.mouse.move(box["x"] + 5, box["y"] + 5)
    page.mouse.down()
    for shift in (10, 20, 30, 40):
        page.mouse.move(box["x"] - shift, box["y"] + 5)
        quiet(page)
        pictures.add(widget.pixels())
    page.mouse.up()
    assert len(pictures) == 5
    expect(widget.status).to_contain_text(f"mean {notebook.python('e.posterior.mean()'):.3f}")
    widget.type_into("seen", 0)
    expect(widget.caption).to_contain_text("the posterior is the prior")
    assert notebook.python("e.posterior.mean()") == pytest.approx(4)
    widget.press("Draw")
    expect(widget.root).to_contain_text("data, at a posterior draw")


def test_markup_stays_text(notebook, show):
    target = "mw.Target(lambda x: -x @ x, [0, 0, 0], names=['<b>a</b>', '$x_$', 'c'])"
    widget = show(f"mw.compare({target}, {{'<i>$y^2$</i>': samplers.mala, 'b': samplers.hmc}})")
    play(notebook, widget, 5)
    expect(widget.root.locator(".mcmc-title").first).to_have_text("<i>$y^2$</i>")
    expect(widget.root.locator("option").first).to_have_text("<b>a</b>")
    expect(widget.root.locator("b, mjx-container")).to_have_count(0)
