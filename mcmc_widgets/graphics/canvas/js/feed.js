// One for each model: pulls frames from Python before they are due, for any number of views.
// widgets/player.py is the other end.

import { Board } from "./board.js";
import { Clock } from "./clock.js";
import { unpack } from "./wire.js";

const FRAME = 1000 / 60;
/** The most moves of a drag in one message. Each gets a frame, which hides the delay of the round trip. */
const MOVES = 5;
/** The milliseconds without a message after which the picture is at rest, or the kernel may have gone. */
const SILENCE = 3000;
const WAITING =
  "Waiting for the kernel, which may be busy with a cell or a slow model. If this message stays, " +
  "interrupt the kernel or run this cell again.";

export class Feed {
  /** @param {Model} model */
  constructor(model) {
    this.model = model;
    /** @type {Set<Board>} */
    this.boards = new Set();
    this.clock = new Clock(model.get("looks"), (now) => this.beat(now));
    /** The revision of the last snapshot. Python ignores messages about an older one. */
    this.revision = -1;
    /** The pull that is awaited, if any. */
    this.ticket = 0;
    this.asked = 0;
    /** The last tick that Python was told of. */
    this.reported = 0;
    /** The usual and the longest recent round trip, in milliseconds. */
    this.usual = 40;
    this.longest = 100;
    /** Whether the run's last frame has been queued. */
    this.ending = false;
    this.error = "";
    this.connected = true;
    /** Whether the kernel has been silent for long, although it owes an answer. */
    this.waiting = false;
    this.pinged = false;
    /** The moves that Python has not been told of, whether it owes an answer, and its frames that are not yet shown. */
    this.drag = { card: 0, moves: /** @type {number[][]} */ ([]), awaited: false, frames: /** @type {Frame[]} */ ([]) };
    this.silence = 0;
    /** Whether the still that is saved with the notebook shows another picture. */
    this.unsaved = false;
    const { frames, buffer } = model.get("opening");
    this.clock.show(unpack(frames, buffer)[0], 0);
    model.on("msg:custom", (message, buffers) => this.receive(message, buffers));
    model.on("change:playing", () => this.toggled());
    model.on("change:speed", () => this.restart());
    model.on("change:asking", () => this.clock.ask(model.get("asking")));
    this.clock.ask(model.get("asking"));
  }

  /** Every message says which tick is on screen. @param {string} kind @param {object} more */
  say(kind, more = {}) {
    this.reported = this.clock.tick;
    const message = { kind, revision: this.revision, tick: this.reported, ...more };
    try {
      if (this.connected) this.model.send(message);
    } catch {
      this.disconnect(); // Nothing else tells a widget that its kernel was shut down.
    }
    if (this.unsaved || this.owed) this.awaitSilence();
  }

  /** What Python has yet to answer: the ticket of a pull, -1 for a greeting, or 0 for nothing. */
  get owed() {
    return this.ticket || (this.revision < 0 && !this.error ? -1 : 0);
  }

  awaitSilence() {
    clearTimeout(this.silence);
    if (this.connected && this.boards.size) this.silence = setTimeout(() => this.fellSilent(), SILENCE);
  }

  /** A still holds up the kernel for a moment, so none is made while anyone may be waiting. */
  fellSilent() {
    if (this.owed) {
      this.showWaiting(this.pinged);
      this.pinged = true;
      return this.say("ping", { ticket: this.owed });
    }
    if (this.model.get("playing") || document.querySelector(".mcmc-presenting")) return this.awaitSilence();
    if (!this.unsaved) return;
    this.unsaved = false;
    this.say("rest");
  }

  /** Stop all work, after the last view has closed. */
  sleep() {
    this.clock.clear();
    clearTimeout(this.silence);
  }

  /** Called before a control acts, so that it acts on the step on screen. */
  report() {
    if (this.reported !== this.clock.tick) this.say("at");
  }

  /** @param {string} name @param {unknown} value */
  set(name, value) {
    this.model.set(name, value);
    if (this.connected) this.model.save_changes();
  }

  /** @param {boolean} playing */
  play(playing) {
    this.set("playing", playing);
  }

  label() {
    this.set("action", this.model.get("playing") ? "Pause" : "Play");
  }

  /** Take one step. A step forwards first shows any verdict that Ask first is hiding. @param {number} direction */
  step(direction) {
    if (direction < 0 || !this.clock.answer()) this.say("step", { direction });
  }

  /** Queue a move of a drag. Extra moves are added to the last one, so that the queue stays short. @param {number} card @param {number} dx @param {number} dy */
  dragged(card, dx, dy) {
    const { drag } = this;
    const [x, y] = (drag.moves.length >= MOVES && drag.moves.pop()) || [0, 0];
    drag.card = card;
    drag.moves.push([x + dx, y + dy]);
    this.sendMoves();
  }

  sendMoves() {
    const { drag } = this;
    if (drag.awaited || !drag.moves.length) return;
    drag.awaited = true;
    this.say("drag", { card: drag.card, moves: drag.moves.splice(0) });
  }

  /** Show a drag's frames, but for the last few. @param {number} left @param {number} now */
  showDragged(left, now) {
    const { frames } = this.drag;
    for (const frame of frames.splice(0, Math.max(frames.length - left, 0))) this.clock.show(frame, now);
  }

  toggled() {
    // Set within this same event, the label would reach the button's model but not the page.
    queueMicrotask(() => this.label());
    this.restart();
    if (this.model.get("playing")) this.clock.answer();
    else this.say("stop");
  }

  restart() {
    this.clock.clear();
    [this.ticket, this.ending] = [0, false];
    this.pull();
  }

  pull() {
    const { clock, usual, longest } = this;
    const wanted = this.model.get("playing") && this.boards.size && this.revision >= 0;
    const short = longest + 150 - clock.ahead;
    if (!wanted || this.ticket || this.ending || short <= 0) return;
    [this.ticket, this.asked] = [2 + Math.random(), performance.now()];
    // Enough to last until the next batch comes, and to make up some of what is short.
    const least = Math.min(Math.max(Math.round((usual + short / 4) / FRAME), 2), 90);
    this.say("pull", {
      ticket: this.ticket,
      after: clock.queue.at(-1)?.tick ?? clock.tick,
      least,
      speed: this.model.get("speed"),
      seen: [...this.boards].some((board) => board.inSight.size),
    });
  }

  /** @param {any} message @param {DataView[]} buffers */
  receive(message, buffers) {
    const { clock } = this;
    this.pinged = false;
    this.showWaiting(false);
    // Python answers in order. If a ping overtakes an answer, that answer was lost on the way.
    if (message.kind === "pong" && message.ticket !== this.owed) return;
    if (message.kind === "stale" || message.kind === "pong") {
      clock.clear();
      [this.revision, this.ticket] = [-1, 0];
      return this.say("hello");
    }
    if (message.kind === "chores") return this.say("chores");
    if (message.kind === "error") return this.showError(message.error);
    const frames = unpack(message.frames, buffers[0]);
    const now = performance.now();
    this.unsaved = true;
    this.awaitSilence();
    if (message.kind === "dragged") {
      this.drag.frames.push(...frames);
      this.drag.awaited = false;
      clock.wake();
      return this.sendMoves();
    }
    this.showDragged(0, now);
    if (message.kind === "snapshot") {
      clock.clear();
      // A step that has a verdict to wait for comes after the picture before it.
      frames.forEach((frame, i) => clock.show(frame, now, i < frames.length - 1));
      // During play, a batch with this ticket is on its way.
      [this.revision, this.reported, this.ticket] = [message.revision, clock.tick, message.ticket ?? 0];
      [this.asked, this.ending] = [now - this.usual, false];
      this.showError(message.error);
      for (const board of this.boards) {
        if (message.zoomed) for (const { sheet } of board.panels) sheet.zoom = null;
        board.paint(now, true);
      }
    } else if (message.ticket === this.ticket) {
      const trip = Math.min(now - this.asked, 1000);
      this.usual += (trip - this.usual) / (trip > 2 * this.usual ? 2 : 4);
      this.longest = Math.max(trip, 0.95 * this.longest);
      this.ticket = 0;
      if (this.model.get("playing")) {
        this.ending = message.ending;
        clock.enqueue(frames);
      }
    } else return;
    clock.wake();
    this.pull();
  }

  /** @param {number} now */
  beat(now) {
    this.showDragged(Math.min(this.drag.frames.length - 1, MOVES - 1), now);
    if (this.drag.frames.length) this.clock.wake();
    for (const board of this.boards) board.paint(now);
    if ((this.ending && !this.clock.queue.length) || this.clock.waits(now)) this.play(false);
    this.pull();
  }

  /** @param {string} text */
  showError(text) {
    this.error = text;
    for (const board of this.boards) board.showError(text);
  }

  /** @param {boolean} waiting */
  showWaiting(waiting) {
    if (waiting !== this.waiting) for (const board of this.boards) board.showNotice(waiting ? WAITING : "");
    this.waiting = waiting;
  }

  disconnect() {
    this.connected = false;
    this.showWaiting(false);
    this.play(false);
    this.showError("Disconnected from the kernel. Run the cell again to bring this widget back.");
  }
}
