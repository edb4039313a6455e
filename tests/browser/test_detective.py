"""A bad run: clicks on its findings, its overview and its divergences, and the search."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.driver import quiet

pytestmark = pytest.mark.browser

WIDE = """(lambda draws: mw.Run.from_draws(
    draws + (np.arange(4) == 2)[:, None, None] * (np.arange(300) == 123) * 3
).explore())(np.random.default_rng(1).normal(size=(4, 100, 300)))"""
FUNNEL = """mw.sample(
    targets.funnel(), samplers.hmc, step_size=1, draws=100, warmup=0, seed=1, progress=False
).explore()"""
PIXEL = """
def pixel(name, x, y, width, height, em):
    from mcmc_widgets.graphics.layout import in_pixels
    drawing = e.frame(0).drawings[0]
    boxes = in_pixels(drawing.cards, drawing.plots, np.array([0, 0, width, height]), em)[1]
    place = [plot.name for plot in drawing.plots].index(name)
    (left, top, right, bottom), plot = boxes[place], drawing.plots[place]
    across, up = plot.x.share(x) * (right - left), plot.y.share(y) * (bottom - top)
    return {"x": left + across, "y": bottom - up}
"""


def click(notebook, widget, plot, x, y):
    """At a point in that plot's own units."""
    size = "it => [it.clientWidth, it.clientHeight, parseFloat(getComputedStyle(it).fontSize)]"
    place = f"pixel({plot!r}, {x}, {y}, *{widget.canvas.evaluate(size)})"
    widget.canvas.click(position=notebook.python(place, after=PIXEL))


def test_the_search_a_finding_and_the_overview_each_change_the_picture(notebook, show):
    widget = show(WIDE)
    across = widget.root.get_by_label("across", exact=True)
    expect(across).to_have_value("x[123]")
    across.click()
    expect(across).to_have_value("")
    across.press_sequentially("277")
    across.press("Enter")
    expect(across).to_have_value("x[277]")
    expect(widget.canvas).to_have_attribute("aria-label", re.compile(r"against x\[277\]$"))

    findings = widget.root.locator(".mcmc-finding [role=button]")
    expect(findings).to_have_text(notebook.python("[f.message for f in e.status['findings']]"))
    above, below = (
        widget.root.locator(f".mcmc-{part}").bounding_box() for part in ("readout", "burn-in")
    )
    above, below = sorted((above, below), key=lambda box: box["y"])
    assert above["y"] + above["height"] <= below["y"] + 1
    findings.last.click()
    expect(across).to_have_value("x[123]")
    assert notebook.python("e.chain") == 2

    click(notebook, widget, "overview", 0.5, -4.5)
    expect(widget.caption).to_contain_text("Chain 1 is in colour")
    expect(widget.error).to_have_count(0)


def test_a_click_on_a_divergence_shows_a_trajectory(notebook, show):
    widget = show(FUNNEL)
    quiet(notebook.page, 0.3)
    nearest = "min(e.run.diverged.position.tolist(), key=lambda at: abs(at[0] + 1))"
    click(notebook, widget, "posterior", *notebook.python(nearest))
    expect(widget.caption).to_contain_text("divergence at step")
    first = widget.caption.inner_text()
    widget.press("Watch a divergence")
    expect(widget.caption).not_to_have_text(first)
    expect(widget.root.locator(".mcmc-legend")).to_contain_text("where it starts")
