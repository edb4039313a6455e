// The exported page: every frame is in it, and it needs no kernel.

import { Board } from "./board.js";
import { Clock } from "./clock.js";
import { listenForKeys } from "./keys.js";
import { restore } from "./store.js";
import { Tools } from "./tools.js";

/** @param {string} name @returns {any} */
const named = (name) => document.getElementById(name);

/** @param {string} name */
function inflate(name) {
  const bytes = Uint8Array.from(atob(named(name).textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

const { looks, ...index } = await inflate("frames").json();
const frames = restore(index, new Uint8Array(await inflate("points").arrayBuffer()));
const [playButton, scrubber, speed] = ["play", "scrubber", "speed"].map(named);
const numbers = new Map(frames.map((frame, i) => [frame.tick, i]));
let playing = false;

const clock = new Clock(looks, (now) => {
  board.paint(now, true);
  scrubber.value = clock.tick;
  if (playing && (!clock.queue.length || clock.waits(now))) play(false);
});
clock.show(frames[0], -Infinity);
const board = new Board(named("board"), looks, clock.scenes);
scrubber.max = frames[frames.length - 1].tick;

function current() {
  return numbers.get(clock.tick) ?? 0;
}

/** Whether a drawing keeps nothing of the one before. @param {Drawing | null} drawing */
function isWhole(drawing) {
  return drawing?.fresh || (drawing?.cards && drawing.renewed.length === drawing.cards.length);
}

/** Replay the lasting marks, from the last frame at which every card of every sheet was blank. @param {number} wanted */
function seek(wanted) {
  const goal = Math.max(0, Math.min(wanted, frames.length - 1));
  const onward = goal === current() + 1;
  let from = goal;
  while (!onward && !frames[from].drawings.every(isWhole)) from--;
  for (let k = from; k <= goal; k++) clock.show(frames[k], onward ? performance.now() : -Infinity, k < goal);
  play(false);
  board.paint(performance.now(), true);
}

/** @param {boolean} wanted */
function play(wanted) {
  if (wanted && !clock.answer() && current() === frames.length - 1) seek(0);
  playing = wanted;
  playButton.textContent = playing ? "Pause" : "Play";
  clock.clear();
  const rate = Number(speed.value);
  /** @param {Frame} frame @returns {Frame} */
  const paced = ({ tick, seconds, drawings }) => ({
    tick,
    seconds: seconds / rate,
    drawings: drawings.map((each) => each && { ...each, tween: each.tween / rate }),
  });
  clock.enqueue(playing ? frames.slice(current() + 1).map(paced) : []);
}

const actions = {
  toggle: () => play(!playing),
  step: (/** @type {number} */ by) => (by > 0 && clock.answer()) || seek(current() + by),
};
const root = named("root");
root.classList.toggle("mcmc-no-verdicts", !frames.some((frame) => frame.drawings.some((each) => each?.words.question)));
const tools = new Tools(root, board, { asking: () => clock.asking, ask: (asking) => clock.ask(asking) });
playButton.addEventListener("click", actions.toggle);
named("back").addEventListener("click", () => actions.step(-1));
named("step").addEventListener("click", () => actions.step(1));
named("reset").addEventListener("click", () => seek(0));
scrubber.addEventListener("input", () => {
  // An arrow key moves it by one tick, which may be less than a frame.
  const tick = Number(scrubber.value);
  seek(tick === clock.tick + 1 ? current() + 1 : frames.findLastIndex((frame) => frame.tick <= tick));
});
speed.addEventListener("change", () => play(playing));
listenForKeys(document.body, tools.screen, actions);
