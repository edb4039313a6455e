from pathlib import Path

import pytest
from playwright.sync_api import expect

import mcmc_widgets as mw
from tests.browser.driver import Widget, quiet

pytestmark = pytest.mark.browser

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
needs_axe = pytest.mark.skipif(not AXE.exists(), reason="axe-core is not installed: npm install")


def serious_violations(page):
    page.evaluate(f"() => {{ {AXE.read_text(encoding='utf-8')} }}")
    found = page.evaluate("() => axe.run('.mcmc-explorer')")
    assert found["passes"]
    grave = [each for each in found["violations"] if each["impact"] in ("serious", "critical")]
    return [(each["id"], [node["html"] for node in each["nodes"]]) for each in grave]


@needs_axe
@pytest.mark.parametrize(
    "source",
    [
        "mw.explore(seed=1, preset='stuck in one mode'); e.advance(900)",
        "mw.compare(targets.eight_schools(), [samplers.mala, samplers.nuts])",
        "mw.bayes_update()",
    ],
)
def test_axe_on_the_widgets(notebook, show, source):
    widget = show(source)
    quiet(notebook.page)
    if widget.button("Show code").count():
        widget.press("Show code")
        expect(widget.root.locator("pre").first).to_be_visible()
    assert serious_violations(notebook.page) == []


@needs_axe
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_on_the_exported_page(browser, tmp_path, scheme):
    explorer = mw.explore(seed=1)
    explorer.advance(20)
    with browser.new_page(color_scheme=scheme) as page:
        page.goto(explorer.animate(tmp_path / "page.html").as_uri())
        Widget(page).press("Step")
        assert serious_violations(page) == []


def test_every_control_is_reached_and_worked_by_keys(notebook, show):
    widget, page = show("mw.explore(seed=1); e.advance(50); e.seek(40)"), notebook.page
    version = "e.animation.projection.version"
    state = f"[e.code, e.speed, canvas_of(e).playing, controls(e)['Show code'].value, {version}]"
    named = """() => { const it = document.activeElement;
      return it.getAttribute("aria-label") ?? it.labels?.[0]?.textContent ?? it.textContent }"""
    keys = {
        "Plot of theta2 against theta1": "+", "step_size": "ArrowRight", "Show code": "Enter",
        "Back": "Enter", "Step": "Space", "speed": "ArrowRight", "step": "ArrowLeft",
        "burn-in": "ArrowRight", "Reset": "Enter", "Tune": "Enter", "Pause": "Space",
        "sampler": "ArrowUp", "target": "ArrowDown", "preset": "ArrowDown",
    }  # fmt: skip
    for name, key in keys.items():
        widget.root.get_by_label("target", exact=True).focus()
        for _ in range(30):
            if page.evaluate(named) == name:
                break
            page.keyboard.press("Tab")
        assert page.evaluate(named) == name
        before = notebook.python(state)
        page.keyboard.press(key)
        page.wait_for_timeout(300) if name == "Tune" else quiet(page, 0.3)
        assert notebook.python(state) != before, name
