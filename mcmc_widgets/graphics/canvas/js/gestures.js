// The pointer and the zoom keys on a sheet. A zoom or a pan shows at once, and Python redraws it.

import { Sheet } from "./sheet.js";

/** The most milliseconds between the clicks of a double one, as Windows has it by default. */
const DOUBLE_CLICK = 500;
const SETTLE = 140;
/** The pixels that the pointer may slip in a click. A finger is less exact than a mouse. @param {PointerEvent} event */
const slip = (event) => (event.pointerType === "touch" ? 12 : 4);

/** @param {MouseEvent} a @param {MouseEvent} b */
const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

/**
 * @param {Sheet} sheet
 * @param {() => void} repaint
 * @param {{ say: (kind: string, more?: object) => void, dragged: (card: number, dx: number, dy: number) => void }} feed
 */
export function listenForGestures(sheet, repaint, feed) {
  const { canvas } = sheet;
  let [clickTimer, zoomTimer] = [0, 0];
  /** @type {PointerEvent | null} Where a click began that may yet become a double one. */
  let waiting = null;
  /** @type {{ plot: number, down: PointerEvent, at: number[], limits: Limits, moved: boolean, second: boolean } | null} */
  let drag = null;
  /** The latest event of each finger that is down. @type {Map<number, PointerEvent>} */
  const fingers = new Map();

  /** @returns {Limits} */
  const limits = () => sheet.zoom ?? sheet.plots[0].axes.map(({ low, high }) => [low, high]);
  /** Return the pointer's place, from 0 to 1 across and up a plot. @param {MouseEvent} event */
  const shares = ({ clientX, clientY }, plot = 0) => {
    const [{ left, top, right, bottom }, page] = [sheet.places[plot], canvas.getBoundingClientRect()];
    return [(clientX - page.left - left) / (right - left), (bottom - clientY + page.top) / (bottom - top)];
  };
  /** @param {number} plot @param {"zoom" | "click" | "drag"} gesture */
  const takes = (plot, gesture) => sheet.plots[plot]?.gestures.includes(gesture);
  /** The plot that the pointer is on, or -1. @param {MouseEvent} event */
  const under = (event) => sheet.plots.findIndex((_, i) => shares(event, i).every((share) => share >= 0 && share <= 1));
  /** @param {Limits} wanted */
  const show = (wanted) => {
    [sheet.zoom, sheet.piles] = [wanted, null];
    repaint();
    clearTimeout(zoomTimer);
    zoomTimer = setTimeout(() => feed.say("zoom", { limits: wanted }), SETTLE);
  };
  /** @param {number} factor @param {number[]} about */
  const zoom = (factor, about) =>
    show(
      limits().map(([low, high], i) => {
        const fixed = low + about[i] * (high - low);
        return [fixed + factor * (low - fixed), fixed + factor * (high - fixed)];
      }),
    );

  canvas.tabIndex = 0;
  canvas.addEventListener("wheel", (event) => {
    if (!(event.ctrlKey || event.metaKey) || !takes(under(event), "zoom")) return;
    event.preventDefault();
    zoom(Math.exp(Math.max(-25, Math.min(event.deltaY, 25)) / 100), shares(event));
  });
  canvas.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (ctrlKey || metaKey || !takes(0, "zoom")) return;
    if (key === "0") feed.say("zoom", { limits: null });
    if (["+", "=", "-"].includes(key)) zoom(key === "-" ? 1.4 : 1 / 1.4, [0.5, 0.5]);
  });
  canvas.addEventListener("pointerdown", (event) => {
    if (event.isPrimary) fingers.clear();
    if (event.pointerType === "touch") fingers.set(event.pointerId, event);
    const plot = under(event);
    const second = waiting !== null && apart(event, waiting) <= slip(event);
    clearTimeout(clickTimer);
    waiting = null;
    drag = null;
    if (fingers.size > 1 || event.button || !sheet.plots[plot]?.gestures.length) return;
    drag = { plot, down: event, at: shares(event, plot), limits: limits(), moved: false, second };
    canvas.setPointerCapture(event.pointerId);
  });
  /** Zoom about the finger that has not moved, so that what is under it stays there. @param {PointerEvent} event */
  const pinch = (event) => {
    const before = fingers.get(event.pointerId);
    if (!before) return;
    fingers.set(event.pointerId, event);
    const other = [...fingers.values()].find((each) => each !== event);
    if (other && takes(0, "zoom")) zoom(Math.max(apart(before, other), 1) / Math.max(apart(event, other), 1), shares(other));
  };
  canvas.addEventListener("pointermove", (event) => {
    pinch(event);
    const plot = drag?.plot ?? under(event);
    canvas.style.cursor = takes(plot, "zoom") ? "crosshair" : takes(plot, "drag") ? "grab" : takes(plot, "click") ? "pointer" : "";
    if (!drag || !sheet.plots[plot]) return;
    drag.moved ||= apart(event, drag.down) > slip(event);
    if (!drag.moved) return;
    const at = shares(event, plot);
    const by = [at[0] - drag.at[0], at[1] - drag.at[1]];
    if (takes(plot, "zoom")) {
      show(drag.limits.map(([low, high], i) => [low - by[i] * (high - low), high - by[i] * (high - low)]));
    } else if (takes(plot, "drag")) {
      feed.dragged(sheet.plots[plot].card, by[0], by[1]);
      drag.at = at;
    }
  });
  canvas.addEventListener("pointercancel", () => {
    drag = null;
    fingers.clear();
  });
  canvas.addEventListener("pointerup", ({ pointerId }) => {
    fingers.delete(pointerId);
    const { plot = -1, at = [], moved = true, second = false, down = null } = drag ?? {};
    drag = null;
    if (moved) return;
    if (takes(plot, "zoom") && second) feed.say("zoom", { limits: null });
    else if (takes(plot, "zoom")) {
      const point = limits().map(([low, high], i) => low + at[i] * (high - low));
      waiting = down;
      clickTimer = setTimeout(() => {
        waiting = null;
        feed.say("start", { point });
      }, DOUBLE_CLICK);
    } else if (takes(plot, "click")) feed.say("pick", { plot: sheet.plots[plot].name, at });
  });
  canvas.addEventListener("dblclick", (event) => {
    clearTimeout(clickTimer);
    if (takes(under(event), "zoom")) feed.say("zoom", { limits: null });
  });
}
