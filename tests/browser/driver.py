"""A real Jupyter server on loopback, and Chromium to drive it. The benchmarks use this too."""

import contextlib
import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

import nbformat

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}

EVALUATE = """async ([code, expression]) => {
  const kernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
  const request = { code, silent: true, user_expressions: { it: expression } };
  return (await kernel.requestExecute(request).done).content;
}"""
RUN = """async (cells) => {
  const { model } = jupyterapp.shell.currentWidget.content;
  model.sharedModel.deleteCellRange(0, model.cells.length);
  model.sharedModel.insertCells(0, cells.map((source) => ({ cell_type: "code", source })));
  await new Promise(requestAnimationFrame);
  await jupyterapp.commands.execute("notebook:run-all-cells");
}"""
READY = """() => window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status
  === "idle" && !document.querySelector("#jupyterlab-splash")"""


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser
        browser.close()


def write_notebook(path, *cells):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    code = [nbformat.v4.new_code_cell(cell) for cell in cells]
    nbformat.write(nbformat.v4.new_notebook(cells=code, metadata={"kernelspec": kernel}), path)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def private_settings(home, python=sys.executable):
    """The environment for a server that reads and writes nothing of the user's."""
    for name, values in SETTINGS.items():
        path = Path(home, "settings", "@jupyterlab", f"{name}.jupyterlab-settings")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    return {
        **{name: value for name, value in os.environ.items() if name != "MPLBACKEND"},
        **{name: str(Path(home, name)) for name in [*folders, "JUPYTERLAB_WORKSPACES_DIR"]},
        "JUPYTERLAB_SETTINGS_DIR": str(Path(home, "settings")),
        "PATH": os.pathsep.join([str(Path(python).parent), os.environ["PATH"]]),
    }


@contextlib.contextmanager
def serving(command, folder, port, environment):
    """Run `command` until the block ends, once it answers on `port`."""
    log = Path(folder, "server.log")
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        )
    try:
        opener, deadline = (
            urllib.request.build_opener(urllib.request.ProxyHandler({})),
            time.time() + 90,
        )
        while True:
            try:
                opener.open(f"http://127.0.0.1:{port}/api", timeout=5).close()
                break
            except urllib.error.HTTPError:
                break
            except OSError:
                assert process.poll() is None, log.read_text()
                assert time.time() < deadline, log.read_text()
                time.sleep(0.2)
        yield
    finally:
        process.terminate()
        process.wait(30)


class Server:
    """JupyterLab, and Notebook 7 where that is installed, on `folder`."""

    def __init__(self, folder, port, token):
        self.folder, self.port, self.token = Path(folder), port, token

    def url(self, path):
        return f"http://127.0.0.1:{self.port}/{path}{'&' if '?' in path else '?'}token={self.token}"

    def options(self):
        return [
            "--no-browser", "--ip=127.0.0.1", f"--port={self.port}",
            f"--IdentityProvider.token={self.token}", "--LabApp.extension_manager=readonly",
            "--LabApp.expose_app_in_browser=True", "--JupyterNotebookApp.expose_app_in_browser=True",
        ]  # fmt: skip

    @classmethod
    @contextlib.contextmanager
    def start(cls, folder, python=sys.executable, launch=("-m", "jupyterlab"), settings=None):
        server = cls(folder, free_port(), secrets.token_hex(16))
        environment = private_settings(Path(folder, ".home"), python) | (settings or {})
        command = [python, *launch, "--allow-root", *server.options()]
        with serving(command, folder, server.port, environment):
            yield server


class Notebook:
    """A notebook that is open in a page, with a kernel of its own."""

    def __init__(self, browser, server, *, path=None, prepare=None, **page_options):
        if path is None:
            name = f"{secrets.token_hex(4)}.ipynb"
            write_notebook(server.folder / name, "")
        size = {"viewport": {"width": 1280, "height": 1000}}
        self.page = browser.new_context(**size | page_options).new_page()
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        if prepare:
            prepare(self.page)
        self.page.goto(server.url(f"lab/tree/{name}?reset" if path is None else path))
        self.wait_until_idle()
        if path is None:
            self.command("application:toggle-left-area")

    def wait_until_idle(self, seconds=120):
        self.page.wait_for_function(READY, timeout=1000 * seconds)

    def command(self, name, **arguments):
        script = "([name, args]) => jupyterapp.commands.execute(name, args).then(() => {})"
        self.page.evaluate(script, [name, arguments])

    def run(self, *cells):
        """Replace the notebook's cells with these, and run them."""
        self.page.evaluate(RUN, cells)
        failures = self.page.locator("[data-mime-type='application/vnd.jupyter.error']")
        assert not failures.count(), failures.first.inner_text()

    def python(self, expression="None", *, after=""):
        """The value of `expression`, by way of JSON, after running the statements `after`."""
        wrapped = f"__import__('json').dumps({expression}).encode().hex()"
        reply = self.page.evaluate(EVALUATE, [after, wrapped])
        assert reply["status"] == "ok", "\n".join(reply["traceback"])
        result = reply["user_expressions"]["it"]
        assert result["status"] == "ok", "\n".join(result["traceback"])
        return json.loads(bytes.fromhex(result["data"]["text/plain"].strip("'")))

    def close(self):
        self.page.evaluate("() => jupyterapp.shell.currentWidget.sessionContext.shutdown()")
        self.page.context.close()


class Widget:
    """One of the kit's widgets on a page, found by its documented hooks."""

    def __init__(self, page, number=0):
        self.page, self.root = page, page.locator(".mcmc-explorer").nth(number)
        self.canvas = self.root.locator("canvas[data-step]").first
        self.caption = self.root.locator(".mcmc-caption").first
        self.status = self.root.locator(".mcmc-status").first
        self.error = self.root.locator(".mcmc-error[role=alert]")
        self.canvas.wait_for(timeout=60_000)

    @property
    def step(self):
        return int(self.canvas.get_attribute("data-step"))

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def slider(self, name):
        return self.root.get_by_role("slider", name=name, exact=True).first

    def type_into(self, name, value):
        """Set a slider exactly, through its readout."""
        label = self.page.locator("label", has_text=re.compile(f"^{name}$"))
        readout = self.root.locator(".widget-slider", has=label).first.locator(".widget-readout")
        readout.fill(str(value))
        readout.press("Enter")

    def wait_for_step(self, least, seconds=60):
        reached = "([canvas, least]) => Number(canvas.dataset.step) >= least"
        handle = self.canvas.element_handle()
        self.page.wait_for_function(reached, arg=[handle, least], timeout=1000 * seconds)

    def pixels(self):
        return self.canvas.evaluate("(canvas) => canvas.toDataURL()")


# Counts the kernel's widget messages, and delays each one by `window.lag` milliseconds, each way.
WIRETAP = """
window.lag = 0;
window.traffic = 0;
const later = (action) => (window.lag ? setTimeout(action, window.lag) : action());
const count = (data) => {
  const text = typeof data === "string" ? data : new TextDecoder().decode(data.slice(0, 600));
  if (/"msg_type": ?"comm_msg"/.test(text)) window.traffic++;
};
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (data) {
  count(data);
  later(() => send.call(this, data));
};
const { set } = Object.getOwnPropertyDescriptor(WebSocket.prototype, "onmessage");
Object.defineProperty(WebSocket.prototype, "onmessage", {
  set(handler) {
    set.call(this, (event) => (count(event.data), later(() => handler(event))));
  },
});
"""


def wiretap(page):
    page.add_init_script(WIRETAP)


def quiet(page, seconds=0.6):
    """Wait until no widget message has passed for that long."""
    for _ in range(100):
        before = page.evaluate("window.traffic")
        page.wait_for_timeout(1000 * seconds)
        if page.evaluate("window.traffic") == before:
            return
    raise AssertionError("The widgets never fell silent.")
