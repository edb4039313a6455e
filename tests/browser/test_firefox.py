"""The explorer, Present and an exported page in Firefox, which Selenium drives."""

import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

import mcmc_widgets as mw
from tests.browser.driver import READY, RUN, SHAKE_HANDS, WITHIN, write_notebook

FIREFOX, DRIVER = shutil.which("firefox-esr"), shutil.which("geckodriver")
pytestmark = [
    pytest.mark.browser,
    pytest.mark.skipif(not (FIREFOX and DRIVER), reason="needs firefox-esr and geckodriver"),
]
CELL = "import mcmc_widgets as mw\nmw.explore(mw.targets.banana(), seed=1, speed=30)"
COLOURS = """const canvas = document.querySelector("canvas[data-step]");
const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
return new Set(new Uint32Array(data.buffer)).size;"""


@pytest.fixture(scope="module")
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = FIREFOX
    options.add_argument("--headless")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SE_OFFLINE", "true")
        with webdriver.Firefox(options, webdriver.FirefoxService(DRIVER)) as driver:
            driver.set_window_size(1366, 768)
            driver.set_script_timeout(180)
            yield driver


def plays_and_presents(firefox):
    def until(condition):
        return WebDriverWait(firefox, 120).until(lambda _: condition())

    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def button(name):
        path = f"//*[contains(@class, 'mcmc-explorer')]//button[normalize-space()='{name}']"
        return until(lambda: firefox.find_element(By.XPATH, path))

    def step():
        return int(find("canvas[data-step]").get_attribute("data-step"))

    button("Present").click()
    until(
        lambda: (
            find(".mcmc-presenting").size["width"] == firefox.execute_script("return innerWidth")
        )
    )
    ActionChains(firefox).send_keys(Keys.PAGE_DOWN).perform()
    until(lambda: step() == 1 and "Proposed" in find(".mcmc-caption").text)
    button("Exit").click()
    until(lambda: not firefox.execute_script("return document.fullscreenElement"))
    firefox.execute_script("arguments[0].click()", button("Play"))
    until(lambda: step() >= 20)
    assert firefox.execute_script(COLOURS) > 100
    assert not firefox.find_elements(By.CSS_SELECTOR, ".mcmc-error")


def test_the_explorer(firefox, server):
    write_notebook(server.folder / "firefox.ipynb", "")
    firefox.get(server.url("lab/tree/firefox.ipynb?reset"))
    WebDriverWait(firefox, 120).until(lambda _: firefox.execute_script(f"return ({READY})()"))
    firefox.execute_script(f"{WITHIN} return ({SHAKE_HANDS})()")
    firefox.execute_script(f"return ({RUN})(arguments[0])", [CELL])
    plays_and_presents(firefox)
    firefox.execute_script("return jupyterapp.shell.currentWidget.sessionContext.shutdown()")


def test_an_exported_page(firefox, tmp_path):
    explorer = mw.explore(mw.targets.banana(), seed=1)
    explorer.advance(40)
    firefox.get(explorer.animate(tmp_path / "page.html").as_uri())
    plays_and_presents(firefox)
