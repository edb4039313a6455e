"""Work the controls at random while Python changes the same explorer."""

import random

from playwright.sync_api import expect

from tests.browser.driver import Widget, quiet

ARROWS = ["ArrowLeft", "ArrowRight"]
SET_UP = """
import threading, time
import numpy as np
import mcmc_widgets as mw
e = mw.explore(mw.targets.banana(), seed=1, speed=2000)
threads = set()
e.observe(lambda _: threads.add(threading.current_thread() is threading.main_thread()), "step")
e
"""
BURST = """
for i in range(20):
    e.advance(7)
    e.set(step_size=0.2 + i / 20)
    time.sleep(0.01)
"""
EXECUTE = """(code) => {
  const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
  (window.replies ??= []).push(kernel.requestExecute({ code }).done);
}"""
# ipykernel 7.0 to 7.3 can miss a request that arrives while it sends a reply, and then sleeps until
# the next connection (ipython/ipykernel, issue 1554). That cannot wake a deadlock of ours.
KEEP_AWAKE = """() => setInterval(async () => {
  const other = jupyterapp.shell.currentWidget.sessionContext.session?.kernel.clone();
  await new Promise((done) => setTimeout(done, 2000));
  other?.dispose();
}, 6000)"""
STATUSES = "async () => (await within(180, Promise.all(replies))).map((r) => r.content.status)"


def hammer(notebook):
    """Gives whether any message was handled off the kernel's main thread."""
    page, noise = notebook.page, random.Random(1)
    timer = page.evaluate(KEEP_AWAKE)
    notebook.run(SET_UP)
    widget = Widget(page)
    toggle = widget.root.locator(".mcmc-transport .widget-toggle-button")
    actions = [
        toggle.click,
        toggle.click,
        lambda: widget.press(noise.choice(["Step", "Back", "Tune"])),
        lambda: widget.slider("step_size").press(noise.choice(ARROWS)),
        lambda: widget.slider(noise.choice(["step", "speed"])).press(noise.choice(ARROWS)),
    ]
    for turn in range(120):
        if turn % 6 == 0:
            page.evaluate(EXECUTE, BURST)
        if turn == 30:
            widget.press("Reset")
        noise.choice(actions)()
    replies = page.evaluate(STATUSES)
    assert set(replies) == {"ok"}
    page.wait_for_timeout(2000)
    widget.press("Step")
    quiet(page, 1)
    expect(widget.error).to_have_count(0)
    expect(widget.button("Play")).to_be_visible()
    same, steps, changes = notebook.python(
        "[np.array_equal(explorer.run.draws, draws), draws.shape[1], len(changes)]",
        after="draws, changes = e.run.draws, e.animation.recordings[0].log; exec(e.code)",
    )
    assert same
    assert steps == widget.step
    assert changes > 100, changes
    widget.type_into("speed", 500)
    widget.press("Play")
    widget.wait_for_step(steps + 100)
    assert not [error for error in notebook.errors if "blob:" in (error or "")]
    threaded = notebook.python("False in threads")
    page.evaluate("(timer) => clearInterval(timer)", timer)
    return threaded
