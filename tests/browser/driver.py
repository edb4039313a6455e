"""Chromium, driving a notebook and its widgets. The benchmarks use this too."""

import contextlib
import json
import re
import secrets
import shutil
import time

import nbformat

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]

# So that a reply that never comes fails a test, rather than holding up all the rest.
WITHIN = """
window.within = (seconds, promise) => Promise.race([
  promise, new Promise((_, fail) => setTimeout(fail, 1000 * seconds, new Error("No reply."))),
]);
"""
# A kernel that has only just started can lose the first request on a new connection.
SHAKE_HANDS = """async () => {
  const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
  const ask = () => within(10, kernel.requestExecute({ code: "", silent: true }).done);
  await ask().catch(() => kernel.reconnect().then(ask));
}"""
EVALUATE = """async ([code, expression]) => {
  const kernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
  const request = { code, silent: true, user_expressions: { it: expression } };
  return (await within(180, kernel.requestExecute(request).done)).content;
}"""
RUN = """async (cells) => {
  const { model } = jupyterapp.shell.currentWidget.content;
  model.sharedModel.deleteCellRange(0, model.cells.length);
  model.sharedModel.insertCells(0, cells.map((source) => ({ cell_type: "code", source })));
  await new Promise(requestAnimationFrame);
  await within(180, jupyterapp.commands.execute("notebook:run-all-cells"));
}"""
READY = """() => window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status
  === "idle" && !document.querySelector("#jupyterlab-splash")"""


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)  # Only a test that fails waits this long.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser
        browser.close()


def write_notebook(path, *cells):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    code = [nbformat.v4.new_code_cell(cell) for cell in cells]
    nbformat.write(nbformat.v4.new_notebook(cells=code, metadata={"kernelspec": kernel}), path)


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
        self.page.add_init_script(WITHIN)
        if prepare:
            prepare(self.page)
        self.page.goto(server.url(f"lab/tree/{name}?reset" if path is None else path))
        self.wait_until_idle()
        self.page.evaluate(SHAKE_HANDS)
        if path is None:
            self.command("application:toggle-left-area")

    def wait_until_idle(self, seconds=120):
        self.page.wait_for_function(READY, timeout=1000 * seconds)

    def command(self, name, **arguments):
        script = "async (call) => { await within(300, jupyterapp.commands.execute(...call)) }"
        self.page.evaluate(script, [name, arguments])

    def run(self, *cells):
        """Replace the notebook's cells with these, and run them."""
        self.page.evaluate(RUN, cells)
        failures = self.page.locator("[data-mime-type='application/vnd.jupyter.error']")
        assert not failures.count(), failures.first.inner_text()

    def start(self, code):
        """Have the kernel begin on `code`, and do not wait for it."""
        kernel = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
        self.page.evaluate(f"(code) => {{ {kernel}.requestExecute({{ code }}) }}", code)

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
        self.readout(name).fill(str(value))
        self.readout(name).press("Enter")

    def at_step(self, step):
        from playwright.sync_api import expect

        expect(self.canvas).to_have_attribute("data-step", str(step))

    def pick(self, picker, option):
        self.root.get_by_label(picker, exact=True).select_option(label=option)
        quiet(self.page)

    def readout(self, name):
        label = self.page.locator("label", has_text=re.compile(f"^{name}$"))
        return self.root.locator(".widget-slider", has=label).first.locator(".widget-readout")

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


# The kernel answers in order, so after its reply it has done all that it was asked before.
QUIET_FOR = """async (seconds) => {
  const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
  const before = window.traffic;
  await within(180, kernel.requestExecute({ code: "", silent: true }).done);
  await new Promise((done) => setTimeout(done, 1000 * seconds));
  await new Promise(requestAnimationFrame);
  return window.traffic === before;
}"""


def quiet(page, seconds=0.16):
    """Wait until the kernel is free and no widget message has passed for `seconds` after that."""
    deadline = time.monotonic() + 120
    while not page.evaluate(QUIET_FOR, seconds):
        assert time.monotonic() < deadline, "The widgets never fell silent."
