// The anywidget: a feed for the model, and a board for each view of it.

import { Board } from "./board.js";
import { joinControls } from "./controls.js";
import { Feed } from "./feed.js";
import { listenForGestures } from "./gestures.js";
import { listenForKeys } from "./keys.js";
import { Tools } from "./tools.js";

/** @param {HTMLElement} root @param {Board} board @param {Feed} feed @param {AbortSignal} signal */
function addTools(root, board, feed, signal) {
  const { model } = feed;
  const moves = model.get("moves");
  const questions = { asking: () => model.get("asking"), ask: (/** @type {boolean} */ on) => feed.set("asking", on) };
  const tools = new Tools(root, board, moves ? questions : null, { signal });
  tools.onExact = (shown) => feed.say("exact", { shown });
  const follow = () => {
    tools.offer(model.get("menu"), (name, shown) => feed.say("chart", { name, shown }));
    tools.showAsking();
  };
  follow();
  for (const event of ["change:menu", "change:asking"]) {
    model.on(event, follow);
    signal.addEventListener("abort", () => model.off(event, follow));
  }
  const actions = {
    toggle: () => feed.play(!model.get("playing")),
    step: (/** @type {number} */ by) => feed.step(by),
    undo: () => feed.say("undo"),
  };
  listenForKeys(root, tools.screen, moves ? actions : null, { signal });
  /** @param {any} event */
  const answerFirst = (event) => event.target.closest(".mcmc-step") && feed.clock.answer() && event.stopPropagation();
  root.addEventListener("click", answerFirst, { capture: true, signal });
}

/** @param {HTMLElement} el @param {Feed} feed */
function render(el, feed) {
  const board = new Board(el, feed.model.get("looks"), feed.clock.scenes);
  const closing = new AbortController();
  feed.boards.add(board);
  // Off screen, frames are few and long.
  board.onSight = () => feed.restart();
  board.showError(feed.error);
  board.panels.forEach((panel, k) => {
    if (!feed.model.get("moves") || !panel.sheet.canvas.dataset.step) return;
    const repaint = () => board.paint(performance.now());
    const say = (/** @type {string} */ kind, more = {}) => feed.say(kind, { ...more, panel: k });
    listenForGestures(panel.sheet, repaint, { say, dragged: (...drag) => feed.dragged(...drag) });
    panel.onFinding = (number) => say("finding", { number });
  });
  // A view is rendered before it is put in its box, and first has a size after that.
  const placed = new ResizeObserver(() => {
    const root = /** @type {HTMLElement | null} */ (el.closest(".mcmc-explorer"));
    if (!root) return;
    placed.disconnect();
    joinControls(root, feed, closing.signal);
    addTools(root, board, feed, closing.signal);
  });
  placed.observe(board.panels[0].sheet.canvas);
  feed.label();
  feed.say("hello");
  return () => {
    placed.disconnect();
    closing.abort();
    board.close();
    feed.boards.delete(board);
    if (!feed.boards.size) feed.sleep();
  };
}

export default () => {
  /** @type {Feed} */
  let feed;
  return {
    /** Python talks to the box around this widget: canvas.py says why. @param {{ model: any }} context */
    async initialize({ model }) {
      feed = new Feed(await model.widget_manager.get_model(model.get("canvas_id")));
    },
    /** @param {{ el: HTMLElement }} context */
    render: ({ el }) => render(el, feed),
  };
};
