"""`python -m docs.pictures` makes the README's two pictures afresh."""

import tempfile
from pathlib import Path

import mcmc_widgets as mw
from tests.browser.driver import Notebook, Widget, chromium
from tests.browser.server import Server

HERE = Path(__file__).parent
CELL = (
    "import mcmc_widgets as mw\nexplorer = mw.explore(sampler=mw.samplers.mala, seed=1)\nexplorer"
)

explorer = mw.explore(mw.targets.banana(), mw.samplers.nuts, seed=1)
explorer.advance(90)
explorer.animate(HERE / "nuts.gif", fps=4)

with tempfile.TemporaryDirectory() as folder, Server.start(folder) as server, chromium() as browser:
    notebook = Notebook(browser, server, viewport={"width": 1200, "height": 860})
    notebook.run(CELL)
    notebook.python(after="explorer.advance(3000)")
    Widget(notebook.page).wait_for_step(3000)
    notebook.page.wait_for_timeout(2000)
    notebook.page.locator(".jp-Cell").screenshot(path=HERE / "explorer.png")
