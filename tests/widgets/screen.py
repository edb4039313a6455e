"""The browser's end of the protocol, as `view/js/feed.js` speaks it, with no browser."""


class Screen:
    def __init__(self, widget):
        self.canvas, self.messages = widget._canvas, []
        self.revision, self.tick, self.error, self.drawings = -1, 0, "", []
        self.canvas.send = self._hear
        self.say("hello")

    def say(self, kind, **more):
        message = {"kind": kind, "revision": self.revision, "tick": self.tick, **more}
        self.canvas._handle_custom_msg(message, [])

    def pull(self, speed, least=5):
        """The ticks of one batch, none of which is on screen yet."""
        if self.messages[-1]["kind"] == "stale":
            self.say("hello")
        self.say("pull", ticket=1, after=self.tick, least=least, speed=speed, seen=True)
        batch = next((m for m in self.messages[-2:][::-1] if m["kind"] == "batch"), {"frames": []})
        return [tick for tick, _, _ in batch["frames"]]

    def play(self, speed, until):
        while self.tick < until and (ticks := self.pull(speed)):
            self.tick = min(ticks[-1], until)
        self.say("stop")

    @property
    def words(self):
        return self.drawings[0]["words"]

    def _hear(self, message, buffers=()):
        self.messages.append(message)
        self.error = message.get("error", self.error)
        if message["kind"] == "snapshot":
            self.revision, (self.tick, _, self.drawings) = message["revision"], message["frames"][0]
