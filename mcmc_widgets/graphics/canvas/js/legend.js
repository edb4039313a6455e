// The legend, whose samples are painted just as the marks are.

import { paintMark } from "./paint.js";

/** @type {Record<string, number[]>} */
const SAMPLES = {
  points: [0.5, 0.5],
  mover: [0.5, 0.5, 0.5, 0.5],
  area: [0.1, 0.2, 0.9, 0.2, 0.9, 0.8, 0.1, 0.8],
  ring: [0.5, 0.5, 0.92, 0.5, 0.5, 0.85, 0.08, 0.5, 0.5, 0.15],
};
const [WIDE, HIGH] = [26, 22];
/** A cache of the samples. Each takes milliseconds to encode, and a legend changes during play. @type {Map<string, string>} */
const samples = new Map();

/**
 * @param {HTMLElement} holder
 * @param {Drawing["legend"]} keys
 * @param {Brush} brush
 */
export function fillLegend(holder, keys, brush) {
  const shown = keys.filter(([role]) => brush.exact || !brush.looks.styles[role].exact);
  const entries = shown.map(([role, colour, text]) => {
    const entry = document.createElement("span");
    entry.style.backgroundImage = `url(${sampleOf(role, colour, brush)})`;
    entry.textContent = text;
    return entry;
  });
  holder.replaceChildren(...entries);
}

/** Paint a sample of a mark, and return it as a data URL. @param {string} role @param {string} colour @param {Brush} brush */
function sampleOf(role, colour, brush) {
  const key = [role, colour, brush.colour("paper")].join();
  const known = samples.get(key);
  if (known) return known;
  const place = { left: 0, top: 0, right: WIDE, bottom: HIGH, x0: 0, y0: 0, dx: WIDE, dy: HIGH, unit: WIDE, line: HIGH };
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [4 * WIDE, 4 * HIGH];
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(4, 4);
  const style = brush.looks.styles[role];
  const points = SAMPLES[style.kind] ?? [0.12, 0.5, 0.88, 0.5];
  // One faint mark is seen only among many.
  const alpha = style.kind === "area" || style.outlined ? style.alpha : Math.max(style.alpha, 0.7);
  const looks = { ...brush.looks, styles: { [role]: { ...style, alpha, size: Math.max(style.size, 2.4) } } };
  paintMark(pen, { plot: 0, role, colour, points }, place, { ...brush, looks, em: 12 }, 1);
  const url = canvas.toDataURL();
  samples.set(key, url);
  return url;
}
