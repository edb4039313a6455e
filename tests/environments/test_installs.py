"""Each way of getting the kit ends with the tour playing in a browser."""

import os
import re
import signal
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Notebook, Widget
from tests.browser.server import Server, free_port, private_settings
from tests.environments.conftest import run, uv

pytestmark = pytest.mark.environment


def opens_on_a_tour_that_runs(browser, server):
    notebook = Notebook(browser, server, path="")
    assert notebook.page.url.partition("?")[0].endswith("00_tour.ipynb")
    notebook.command("notebook:run-all-cells")
    expect(notebook.page.locator("[data-mime-type='application/vnd.jupyter.error']")).to_have_count(
        0
    )
    widget = Widget(notebook.page)
    widget.press("Play")
    widget.wait_for_step(widget.step + 10)
    where = notebook.python("mw.__file__")
    notebook.close()
    return where


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_the_tour(source, browser, fresh, clone, tmp_path):
    environment, home = fresh(), tmp_path / "home"
    if source == "wheel":
        uv("build", "--python", sys.executable, "--out-dir", tmp_path, clone)
        (wheel,) = tmp_path.glob("*.whl")
        environment.install(f"{wheel}[lab]")
    else:
        environment.install(f"mcmc-widgets[lab] @ git+{clone.as_uri()}")
    home.mkdir()
    with Server.start(home, environment.python, launch=("-m", "mcmc_widgets", "lessons")) as server:
        assert "site-packages" in opens_on_a_tour_that_runs(browser, server)
    assert len(list(home.glob("lessons/*.ipynb"))) == len(list(clone.glob("notebooks/*.ipynb")))


def test_make_lab_sets_up_and_opens_the_tour(browser, clone, tmp_path):
    clone = clone.rename(tmp_path / "my course")
    server = Server(clone, free_port(), "make-lab-test")
    options = f"LAB={' '.join(server.options())}"
    with subprocess.Popen(
        ["make", "lab", options], cwd=clone, env=private_settings(tmp_path), text=True,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True,
    ) as make:  # fmt: skip
        try:
            assert any("is running at" in line for line in make.stdout)
            assert str(clone) in opens_on_a_tour_that_runs(browser, server)
        finally:
            os.killpg(make.pid, signal.SIGTERM)
            make.communicate(timeout=60)
    assert run("git", "status", "--porcelain", cwd=clone) == ""


def test_repo2docker_installs_the_package_after_copying_it(clone):
    pytest.importorskip("repo2docker")
    done = subprocess.run(
        [sys.executable, "-m", "repo2docker", "--no-build", "--user-id=1", "--user-name=u", "."],
        cwd=clone, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True,
    )  # fmt: skip
    dockerfile = done.stdout
    assert re.search(r"python=3\.1[123]\b", dockerfile)
    copied = re.search(r"COPY .* src/? \$\{REPO_DIR\}", dockerfile).start()
    assert (
        copied < dockerfile.index('-r "binder/requirements.txt"') < dockerfile.rindex("postBuild")
    )


def test_an_environment_from_binder_alone_runs_the_tour(browser, fresh, clone, tmp_path):
    environment, home = fresh(), tmp_path / "home"
    environment.install("-r", "binder/requirements.txt", cwd=clone)
    run("binder/postBuild", cwd=clone, env=os.environ | {"HOME": str(home)})
    settings = {"JUPYTER_CONFIG_DIR": str(home / ".jupyter")}
    with Server.start(clone, environment.python, settings=settings) as server:
        opens_on_a_tour_that_runs(browser, server)
