// Plays a queue of frames, each for its own time, and sleeps when there is nothing to do.

import { Scene } from "./scene.js";

const JITTER = 5;
/** After a stall, playback catches up by no more than this many milliseconds. */
const CATCH_UP = 34;
/** The milliseconds for which a verdict that was asked for stays, before play goes on. */
const ANSWER = 1200;

export class Clock {
  /** @param {Looks} looks @param {(now: number) => void} onBeat */
  constructor(looks, onBeat) {
    this.looks = looks;
    this.onBeat = onBeat;
    /** @type {Scene[]} */
    this.scenes = [];
    /** @type {Frame[]} */
    this.queue = [];
    this.tick = 0;
    /** When the next frame is due. */
    this.due = 0;
    this.request = 0;
    this.asking = false;
    /** The tick whose verdict has been given. */
    this.answered = -1;
  }

  /** @param {Frame} frame @param {number} now @param {boolean} passing Whether another frame follows at once. */
  show(frame, now, passing = false) {
    // An answer holds only while its step stays on screen. After Reset, step 1 is asked again.
    if (!passing && frame.tick !== this.answered) this.answered = -1;
    const asked = this.asking && frame.tick !== this.answered && frame.drawings.some((each) => each?.words.question);
    frame.drawings.forEach((drawing, i) => {
      if (!drawing) return;
      (this.scenes[i] ??= new Scene(this.looks, drawing)).take(drawing, now);
      // The sheet with a race's totals has no question of its own, and waits with the others.
      this.scenes[i].held = asked && (Boolean(drawing.words.question) || !("status" in drawing.words));
    });
    this.tick = frame.tick;
  }

  /** Whether the step on screen waits for its verdict. */
  get held() {
    return this.scenes.some((scene) => scene.held);
  }

  /** Whether it has come as far as it may, without that verdict. @param {number} now */
  waits(now) {
    return this.held && !this.scenes.some((scene) => scene.moves(now));
  }

  /** Stop the steps after this one before their verdicts, or cease to. @param {boolean} asking */
  ask(asking) {
    this.answer();
    [this.asking, this.answered] = [asking, this.tick];
  }

  /** Give any verdict that is held back, and say whether there was one. */
  answer() {
    if (!this.held) return false;
    const now = performance.now();
    for (const scene of this.scenes) scene.release(now);
    [this.answered, this.due] = [this.tick, now + ANSWER];
    this.wake();
    return true;
  }

  /** @param {Frame[]} frames */
  enqueue(frames) {
    if (!this.queue.length) this.due = Math.max(this.due, performance.now());
    this.queue.push(...frames);
    this.wake();
  }

  clear() {
    this.queue = [];
    if (!this.asking) this.due = 0;
  }

  /** The milliseconds until the queue runs dry. */
  get ahead() {
    const queued = this.queue.reduce((sum, frame) => sum + 1000 * frame.seconds, 0);
    return queued + Math.max(this.due - performance.now(), 0);
  }

  wake() {
    this.request ||= requestAnimationFrame((now) => this.beat(now));
  }

  /** @param {number} now */
  beat(now) {
    this.request = 0;
    if (this.queue.length) this.due = Math.max(this.due, now - CATCH_UP);
    while (this.queue.length && !this.held && now >= this.due - JITTER) {
      const frame = /** @type {Frame} */ (this.queue.shift());
      this.show(frame, now);
      this.due += 1000 * frame.seconds;
    }
    this.onBeat(now);
    const tweening = this.scenes.some((scene) => scene.moves(now));
    if (this.queue.length || now < this.due || tweening) this.wake();
  }
}
