// Plays a queue of frames, each for its own time, and sleeps when there is nothing to do.

import { applyFrame, Scene } from "./scene.js";

const JITTER = 5;
/** After a stall, playback catches up by no more than this many milliseconds. */
const CATCH_UP = 34;

export class Clock {
  /** @param {(now: number) => void} onBeat */
  constructor(onBeat) {
    this.onBeat = onBeat;
    /** @type {Scene[]} */
    this.scenes = [];
    /** @type {Frame[]} */
    this.queue = [];
    this.tick = 0;
    /** When the next frame is due. */
    this.due = 0;
    this.request = 0;
  }

  /** @param {Frame} frame @param {number} now */
  show(frame, now) {
    applyFrame(this.scenes, frame, now);
    this.tick = frame.tick;
  }

  /** @param {Frame[]} frames */
  enqueue(frames) {
    if (!this.queue.length) this.due = Math.max(this.due, performance.now());
    this.queue.push(...frames);
    this.wake();
  }

  clear() {
    [this.queue, this.due] = [[], 0];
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
    while (this.queue.length && now >= this.due - JITTER) {
      const frame = /** @type {Frame} */ (this.queue.shift());
      this.show(frame, now);
      this.due += 1000 * frame.seconds;
    }
    this.onBeat(now);
    const tweening = this.scenes.some((scene) => scene.phase(now) < 1);
    if (this.queue.length || now < this.due || tweening) this.wake();
  }
}
