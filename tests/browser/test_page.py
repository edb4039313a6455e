"""The exported page, from `file://` with the network refused."""

import pytest
from playwright.sync_api import expect

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.browser.driver import Widget, quiet

pytestmark = pytest.mark.browser

NAMES = ["</script><img src=x onerror=alert(1)>", "$x_ <b>b</b>"]


@pytest.fixture
def visit(browser, tmp_path):
    page, trouble = browser.new_page(reduced_motion="reduce"), []
    page.route(lambda url: url.startswith(("http", "ws")), lambda route: route.abort())
    page.on("request", lambda r: r.url.startswith(("file:", "data:", "blob:")) or trouble.append(r))
    for event in ("pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))

    def visit(source, **options):
        page.goto(source.animate(tmp_path / "page.html", **options).as_uri())
        return Widget(page)

    yield visit
    page.close()
    assert not trouble


def test_it_plays_pauses_steps_and_scrubs(visit):
    explorer = mw.explore(mw.Target(lambda x: -x @ x, [0, 0], names=NAMES), seed=1)
    explorer.advance(300)
    widget = visit(explorer, fps=60)
    expect(widget.canvas).to_have_attribute("aria-label", f"Plot of {NAMES[1]} against {NAMES[0]}")
    expect(widget.page.locator("img, b")).to_have_count(0)

    def shows(step):
        explorer.seek(step)
        expect(widget.canvas).to_have_attribute("data-step", str(step))
        expect(widget.caption).to_have_text(explorer.caption)
        return widget.pixels()

    first = shows(0)
    widget.press("Play")
    widget.wait_for_step(110)  # The axes have grown by then, which renews every card.
    widget.press("Pause")
    step = widget.step
    played = shows(step)
    widget.press("Step")
    assert shows(step + 1) != played
    widget.press("Back")
    assert shows(step) == played
    widget.slider("step").fill("290")
    shows(290)
    widget.root.locator(".mcmc-title").click()
    widget.page.keyboard.press("Space")
    shows(300)
    expect(widget.button("Play")).to_be_visible()
    widget.press("Reset")
    assert shows(0) == first


def test_a_comparison_scrubs_to_any_frame(visit):
    pair = {NAMES[0]: samplers.random_walk, "b": samplers.nuts}
    comparison = mw.compare(targets.banana(), pair, seed=1)
    comparison.advance(400)
    widget = visit(comparison)
    expect(widget.page.get_by_role("heading")).to_have_text(f"{NAMES[0]} against b")
    for tick in (333, 120, 121):
        widget.slider("cost").fill(str(tick))
        comparison.seek(tick)
        shown = [
            int(each.get_attribute("data-step"))
            for each in widget.root.locator("[data-step]").all()
        ]
        assert shown == [run.draws.shape[1] for run in comparison.runs.values()]


def test_an_exported_race_with_nuts_shows_what_its_widget_does(notebook, show, visit):
    race = (
        "mw.compare(targets.banana(), [samplers.random_walk, samplers.hmc, samplers.nuts], seed=1)"
    )
    twin = eval(race, {"mw": mw, "targets": targets, "samplers": samplers})
    twin.advance(2000)
    live, page = show(f"{race}; e.advance(2000)"), visit(twin)

    def steps(widget):
        return [
            each.get_attribute("data-step") for each in widget.root.locator("[data-step]").all()
        ]

    for cost in (2000, 1234):
        live.type_into("cost", cost)
        page.slider("cost").fill(str(cost))
        quiet(notebook.page)
        for part in (".mcmc-status", ".mcmc-caption", ".mcmc-finding"):
            words = live.root.locator(part).all_text_contents()
            expect(page.root.locator(part)).to_have_text(words)
        assert steps(page) == steps(live)
        assert "ESS" in live.root.locator(".mcmc-status").nth(2).inner_text()


def test_a_run(visit):
    widget = visit(mw.sample(targets.normal_mean(), seed=1, progress=False), frames=11)
    widget.press("Step")
    expect(widget.canvas).to_have_attribute("data-step", "100")
