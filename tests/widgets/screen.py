"""Use a widget as a person would, with no browser.

A test reads the picture with `widget.frame()`, and what lies behind it with `widget.animation`.
It finds controls by the labels that a person sees, and it never touches a private name.
"""

import html
import re

import ipywidgets as widgets

from mcmc_widgets.graphics.canvas.canvas import Canvas


def parts(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from parts(child)


def controls(widget):
    """Return every button, slider and picker by its label. In a race, the first of each label."""
    labelled = [part for part in parts(widget) if getattr(part, "description", "")]
    return {part.description: part for part in reversed(labelled)}


def choose(widget, **values):
    """Set pickers and sliders in turn, as in `choose(gallery, target="banana", sampler="hmc")`."""
    for label, value in values.items():
        controls(widget)[label].value = value


def press(widget, label):
    button = controls(widget)[label]
    if isinstance(button, widgets.ToggleButton):
        button.value = not button.value
    elif not button.disabled:
        button.click()


def text_of(widget, css_class):
    """Return the text of the HTML part with that class: `"mcmc-code"` or `"mcmc-watch"`."""
    (part,) = (part for part in parts(widget) if css_class in part.get_state()["_dom_classes"])
    return html.unescape(re.sub("<.*?>", "", part.value))


def canvas_of(widget):
    """Return the canvas, whose traits `playing`, `speed` and `asking` the browser sets."""
    return next(part for part in parts(widget) if isinstance(part, Canvas))


class Screen:
    """The browser's end of the protocol, as `feed.js` speaks it."""

    def __init__(self, widget):
        self.canvas, self.messages = canvas_of(widget), []
        self.revision, self.tick, self.error, self.drawings = -1, 0, "", []
        self._chores = False
        self.canvas.send = self._hear
        self.say("hello")

    def say(self, kind, **more):
        message = {"kind": kind, "revision": self.revision, "tick": self.tick, **more}
        self.canvas._handle_custom_msg(message, [])

    def click(self, *point):
        """Click the main chart. On a log axis, give the logarithm."""
        self.say("start", point=list(point))

    def pull(self, speed, least=5):
        """The ticks of one batch, none of which is on screen yet."""
        if self.is_stale:
            self.say("hello")
        self.say("pull", ticket=1, after=self.tick, least=least, speed=speed, seen=True)
        batch = next((m for m in self.messages[-3:][::-1] if m["kind"] == "batch"), {"frames": []})
        return [tick for tick, _, _ in batch["frames"]]

    def play(self, speed, until):
        while self.tick < until and (ticks := self.pull(speed)):
            self.tick = min(ticks[-1], until)
        self.say("stop")

    @property
    def is_stale(self):
        return [m["kind"] for m in self.messages if m["kind"] != "chores"][-1] == "stale"

    @property
    def words(self):
        """Once Python has caught up with what it left for later."""
        while not self.canvas.playing and self._chores:
            self._chores = False
            self.say("chores")
        return self.drawings[0]["words"]

    def _hear(self, message, buffers=()):
        self.messages.append(message)
        self._chores |= message["kind"] == "chores"
        self.error = message.get("error", self.error)
        if message["kind"] == "snapshot":
            self.revision = message["revision"]
            self.tick, _, self.drawings = message["frames"][-1]
