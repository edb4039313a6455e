// The pointer and the zoom keys on a sheet. The picture follows at once, and Python redraws it.

import { Sheet } from "./sheet.js";

const DOUBLE_CLICK = 280;
const SETTLE = 140;

/**
 * @param {Sheet} sheet
 * @param {() => void} repaint
 * @param {(kind: string, more?: object) => void} say
 */
export function listenForGestures(sheet, repaint, say) {
  const { canvas } = sheet;
  let [clickTimer, zoomTimer] = [0, 0];
  /** @type {{ x: number, y: number, limits: Limits, moved: boolean } | null} */
  let drag = null;

  /** @returns {Limits} */
  const limits = () => sheet.zoom ?? sheet.plots[0].axes.map(({ low, high }) => [low, high]);
  /** From 0 to 1 across the main plot. @param {MouseEvent} event */
  const shares = ({ clientX, clientY }) => {
    const [{ left, top, right, bottom }, page] = [sheet.places[0], canvas.getBoundingClientRect()];
    return [(clientX - page.left - left) / (right - left), (bottom - clientY + page.top) / (bottom - top)];
  };
  /** @param {MouseEvent} event */
  const inside = (event) => shares(event).every((share) => share >= 0 && share <= 1);
  /** @param {Limits} wanted */
  const show = (wanted) => {
    [sheet.zoom, sheet.painted] = [wanted, -1];
    repaint();
    clearTimeout(zoomTimer);
    zoomTimer = setTimeout(() => say("zoom", { limits: wanted }), SETTLE);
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
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(Math.exp(Math.max(-25, Math.min(event.deltaY, 25)) / 100), shares(event));
  });
  canvas.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (ctrlKey || metaKey) return;
    if (key === "0") say("zoom", { limits: null });
    if (["+", "=", "-"].includes(key)) zoom(key === "-" ? 1.4 : 1 / 1.4, [0.5, 0.5]);
  });
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button || !inside(event)) return;
    const [x, y] = shares(event);
    drag = { x, y, limits: limits(), moved: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!drag) return;
    const [x, y] = shares(event);
    const by = [drag.x - x, drag.y - y];
    drag.moved ||= Math.hypot(...by) > 0.01;
    if (!drag.moved) return;
    show(drag.limits.map(([low, high], i) => [low + by[i] * (high - low), high + by[i] * (high - low)]));
  });
  canvas.addEventListener("pointercancel", () => (drag = null));
  canvas.addEventListener("pointerup", () => {
    clearTimeout(clickTimer);
    if (drag && !drag.moved) {
      const at = [drag.x, drag.y];
      const point = limits().map(([low, high], i) => low + at[i] * (high - low));
      clickTimer = setTimeout(() => say("start", { point }), DOUBLE_CLICK);
    }
    drag = null;
  });
  canvas.addEventListener("pointerdown", () => clearTimeout(clickTimer));
  canvas.addEventListener("dblclick", () => {
    clearTimeout(clickTimer);
    say("zoom", { limits: null });
  });
}
