"""The static site, served from a sub-folder, with every other host blocked."""

import contextlib
import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from mcmc_widgets.widgets.presets import PRESETS
from tests.browser.driver import Widget
from tests.browser.site_server import served

pytestmark = [
    pytest.mark.browser,
    pytest.mark.skipif(not shutil.which("npm"), reason="building the site needs npm"),
]
LONG = 90_000
START = "import mcmc_widgets as mw\nfrom mcmc_widgets import samplers, targets\n"
SCRIPTS = {
    "race": START + "mw.compare(targets.banana(), [samplers.mala, samplers.hmc])",
    "states": START + "mw.markov_chain([[0.5, 0.5], [0.2, 0.8]], states=['</script>', 'b'])",
    "update": START + "mw.bayes_update([1, 0, 1], model='binomial')",
}


def build(folder, **scripts):
    for name, text in scripts.items():
        (folder / f"{name}.py").write_text(text)
    command = ["-m", "mcmc_widgets", "host/course/mcmc", "--site", *(f"{n}.py" for n in scripts)]
    return subprocess.run([sys.executable, *command], cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    pytest.importorskip("jupyterlite_pyodide_kernel")
    folder = tmp_path_factory.mktemp("site")
    built = build(folder, **SCRIPTS)
    assert built.returncode == 0, built.stderr
    with served(folder / "host") as address:
        yield f"{address}/course/mcmc/"


@contextlib.contextmanager
def visit(browser, site, path, *, stays_home=True, **options):
    """Open a page in a new window. It may not throw, nor ask another host for anything."""
    context = browser.new_context(**{"viewport": {"width": 1366, "height": 768}} | options)
    troubles = []

    def refuse(route):
        troubles.extend([route.request.url] * stays_home)
        route.abort()

    context.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), refuse)
    page = context.new_page()
    page.on("pageerror", lambda error: troubles.extend([error.stack] * stays_home))
    page.goto(site + path)
    yield page
    context.close()
    assert not troubles


def live(page):
    page.locator("#output .mcmc-explorer canvas").first.wait_for(timeout=LONG)
    return Widget(page)


@pytest.fixture(scope="module")
def gallery(browser, site):
    with visit(browser, site, "", permissions=["clipboard-read", "clipboard-write"]) as page:
        yield page


def test_a_press_of_play_on_the_first_picture_is_not_lost(gallery):
    expect(gallery.locator("#loading canvas")).to_be_visible()
    expect(gallery.locator("#loading progress")).to_be_visible()
    gallery.locator("#loading").get_by_role("button", name="Play").click()
    live(gallery).wait_for_step(10)


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_plays(gallery, name):
    widget = live(gallery)
    gallery.get_by_label("preset").select_option(name)
    expect(gallery).to_have_url(re.compile("preset=" + re.escape(name[:3].replace(" ", "+"))))
    expect(widget.root).to_contain_text(PRESETS[name].watch)
    if widget.button("Play").count():
        widget.press("Play")
    widget.wait_for_step(2)
    expect(widget.error).to_have_count(0)


def captions(widget):
    seen = []
    for step in range(1, 6):
        widget.press("Step")
        widget.wait_for_step(step)
        widget.root.page.wait_for_timeout(300)
        seen.append(widget.caption.inner_text())
    return seen


def test_a_copied_link_gives_the_same_draws_in_another_window(gallery, browser, site):
    gallery.goto(f"{site}#target=banana&sampler=mala")
    expect(gallery).to_have_url(re.compile("sampler=mala.*seed="), timeout=LONG)
    widget = live(gallery)
    widget.type_into("step_size", 0.25)
    expect(gallery).to_have_url(re.compile("step_size=0.25&"))
    gallery.get_by_role("button", name="Copy link").click()
    link = gallery.evaluate("navigator.clipboard.readText()")
    here = captions(widget)
    with visit(browser, site, link.removeprefix(site)) as other:
        assert captions(live(other)) == here
        live(other).press("Show code")
        expect(other.locator(".mcmc-code")).to_contain_text("def mala(")
    assert len(set(here)) == len(here)


def test_a_bad_link_gets_a_message_as_text(gallery, site):
    gallery.goto(f"{site}#target=<b>bananna</b>")
    expect(gallery.locator("#notice")).to_contain_text("no target '<b>bananna</b>'", timeout=LONG)
    expect(gallery.get_by_label("preset")).to_be_visible()


def test_the_editor_shows_errors_stops_a_loop_and_plays(gallery):
    editor, notice = gallery.locator("#program"), gallery.locator("#notice")
    example = editor.input_value()

    def run(program):
        editor.fill(program)
        gallery.get_by_role("button", name="Run", exact=True).click()

    for program, words in [
        ("x = 1\ny = (", "Line 2"),
        ("\n\nundefined", "Line 3: NameError"),
        (f"{START}def f(x):\n    return x[0] ^ 2\nmw.explore(f, start=[0])", "Line 4: TargetError"),
        ("import scipy", "scipy, which the site does not have"),
        ("1 + 1", "must make a widget"),
    ]:
        run(program)
        expect(notice).to_contain_text(words, timeout=LONG)
    run("while True: pass")
    gallery.get_by_role("button", name="Stop").click()
    run(example)
    widget = live(gallery)
    widget.press("Play")
    widget.wait_for_step(10)
    expect(notice).to_be_empty()


@pytest.mark.parametrize("name", ["race", "states"])
def test_a_script_is_a_page(browser, site, name):
    with visit(browser, site, f"{name}.html") as page:
        widget = live(page)
        widget.press("Play")
        widget.wait_for_step(3)


def test_a_page_in_a_frame_on_a_phone(browser, site):
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True}
    path = f"{site}update.html?theme=dark"
    with visit(browser, site, "runtime/", **phone) as page:
        page.set_content(f'<iframe src="{path}" width="370" height="700"></iframe>')
        root = page.frame_locator("iframe").locator("#output .mcmc-explorer")
        canvas = root.locator("canvas").first
        canvas.wait_for(timeout=LONG)
        before = canvas.evaluate("(canvas) => canvas.toDataURL()")
        root.locator(".noUi-base").first.tap(position={"x": 100, "y": 1})
        changed = "(canvas, before) => canvas.toDataURL() !== before"
        WebDriverWait(None, 30).until(lambda _: canvas.evaluate(changed, before))
        assert root.evaluate("() => document.documentElement.scrollWidth <= innerWidth")
        expect(root).to_have_class(re.compile("mcmc-dark"))


def test_present_fits_a_phone(gallery, site):
    gallery.goto(f"{site}#target=funnel&sampler=hmc")
    expect(gallery).to_have_url(re.compile("sampler=hmc.*seed="), timeout=LONG)
    gallery.set_viewport_size({"width": 390, "height": 844})
    widget = live(gallery)
    widget.press("Present")
    for part in (widget.button("Exit"), widget.button("Play"), widget.canvas, widget.caption):
        expect(part).to_be_in_viewport(ratio=0.99)
    widget.press("Exit")


@pytest.mark.slow
def test_a_script_that_fails_in_the_browser_is_refused(tmp_path):
    built = build(tmp_path, late=START + "mw.sample(targets.banana(), draws=20).summary()")
    assert "late.py does not run on the site. Line 3: This needs pandas" in built.stderr
    assert not (tmp_path / "host").exists()


def test_a_lesson_that_needs_only_numpy_runs_in_jupyterlite(browser, site):
    path = "lessons/lab/index.html?path=05_finite_chains.ipynb"
    with visit(browser, site, path, stays_home=False) as page:
        ready = "() => window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        page.wait_for_function(f"{ready}?.status === 'idle'", timeout=2 * LONG)
        outputs = page.evaluate("""async () => {
          await jupyterapp.commands.execute("notebook:run-all-cells");
          return jupyterapp.shell.currentWidget.content.model.toJSON().cells
            .filter((cell) => cell.cell_type === "code")
            .map((cell) => [cell.execution_count, cell.outputs]);
        }""")
        errors = [o for _, cell in outputs for o in cell if o["output_type"] == "error"]
        assert not errors
        assert all(count for count, _ in outputs)
        page.evaluate("() => jupyterapp.shell.currentWidget.content.scrollToItem(0)")
        widget = Widget(page)
        widget.press("Play")
        widget.wait_for_step(widget.step + 2)


@contextlib.contextmanager
def firefox():
    program, driver = shutil.which("firefox-esr"), shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("needs firefox-esr and geckodriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as opened:
        yield opened


@contextlib.contextmanager
def webkit():
    screen, driver = shutil.which("Xvfb"), shutil.which("WebKitWebDriver")
    if not (screen and driver):
        pytest.skip("needs Xvfb and WebKitWebDriver")
    with subprocess.Popen([screen, "-displayfd", "1"], stdout=subprocess.PIPE, text=True) as xvfb:
        try:
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("DISPLAY", f":{xvfb.stdout.readline().strip()}")
                service = webdriver.WebKitGTKService(driver)
                with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as opened:
                    yield opened
        finally:
            xvfb.terminate()


@pytest.mark.parametrize("engine", [firefox, webkit])
def test_other_browsers_play_it(engine, site, monkeypatch):
    monkeypatch.setenv("SE_OFFLINE", "true")
    with engine() as driver:
        driver.get(f"{site}#preset=step+too+small")
        driver.execute_script("document.querySelector('.mcmc-play').click()")
        step = "return document.querySelector('#output canvas[data-step]')?.dataset.step ?? 0"
        WebDriverWait(driver, 120).until(lambda _: int(driver.execute_script(step)) > 100)
        assert not driver.find_elements(By.CSS_SELECTOR, ".mcmc-error, #notice:not(:empty)")
