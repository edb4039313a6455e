"""The keys and Ask first while presenting."""

import pytest
from playwright.sync_api import expect

from tests.browser.driver import quiet

pytestmark = pytest.mark.browser


def test_the_clicker_works_after_the_control_in_focus_has_gone(notebook, show):
    # Findings about mixing begin at 500 draws, so the one that was clicked goes at Back.
    widget = show("mw.explore(targets.banana(), seed=1, step_size=0.03); e.advance(500)")
    keys = notebook.page.keyboard
    widget.press("Present")
    widget.root.locator(".mcmc-finding [role=button]").first.click()
    for step in (499, 498):
        keys.press("PageUp")
        widget.at_step(step)
        expect(widget.root.locator(".mcmc-finding")).to_be_hidden()
    notebook.python(after="e.reset()")
    widget.button("Undo").press("Enter")
    expect(widget.button("Undo")).to_be_hidden()
    keys.press("PageDown")
    widget.at_step(499)


def test_space_plays_after_escape_and_after_a_click_on_ask_first(notebook, show):
    widget, keys = show("mw.explore(targets.banana(), seed=1)"), notebook.page.keyboard
    widget.press("Present")
    widget.press("Ask first")
    keys.press("Space")
    expect(widget.caption).to_contain_text("Will it be accepted?")
    expect(widget.button("Play")).to_be_visible()
    widget.press("Ask first")
    keys.press("Escape")
    expect(widget.button("Present")).to_be_visible()
    keys.press("Space")
    widget.wait_for_step(5)
    expect(widget.button("Present")).to_be_visible()


def test_ask_first_waits_again_after_reset_and_after_a_change_of_sampler(notebook, show):
    widget = show("mw.explore(seed=1)")
    widget.press("Present")
    widget.press("Ask first")
    for restart in ("pass", "e.reset()", "choose(e, sampler='mala')"):
        notebook.python(after=restart)
        widget.at_step(0)
        widget.press("Step")
        widget.at_step(1)
        expect(widget.caption).to_contain_text("Will it be accepted?")
        widget.press("Step")
        expect(widget.caption).not_to_contain_text("Will it be accepted?")
        assert widget.step == 1


def test_the_numbers_wait_for_the_verdict_when_the_axes_grow(notebook, show):
    widget = show("mw.explore(targets.banana(), seed=1); e.advance(50)")
    widget.press("Present")
    widget.press("Ask first")
    quiet(notebook.page)
    widget.press("Step")
    expect(widget.caption).to_contain_text("Will it be accepted?")
    expect(widget.status).to_contain_text("step 50")


def test_a_presets_sentence_is_shown(show):
    widget = show("mw.explore(preset='step too large')")
    widget.press("Present")
    expect(widget.root.locator(".mcmc-hint")).to_be_in_viewport(ratio=0.99)
