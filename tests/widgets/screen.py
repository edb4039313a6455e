"""The browser's end of the protocol, as `feed.js` speaks it, with no browser."""


class Screen:
    def __init__(self, widget):
        self.canvas, self.messages = widget._canvas, []
        self.revision, self.tick, self.error, self.drawings = -1, 0, "", []
        self._chores = False
        self.canvas.send = self._hear
        self.say("hello")

    def say(self, kind, **more):
        message = {"kind": kind, "revision": self.revision, "tick": self.tick, **more}
        self.canvas._handle_custom_msg(message, [])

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
            self.tick, _, self.drawings = message["frames"][message["shown"] - 1]
