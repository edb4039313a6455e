// Put plots in their places, and paint their frames, ticks and labels.

import { font } from "./paint.js";

/**
 * @param {Plot} plot
 * @param {number} width
 * @param {number} height
 * @param {number} em
 * @param {Limits | null} zoom What the main axes show while Python has yet to redraw.
 * @returns {Place}
 */
export function placeOf(plot, width, height, em, zoom) {
  const [left, top, right, bottom] = plot.box.map(([share, ems], i) =>
    Math.round(share * (i % 2 ? height : width) + ems * em),
  );
  const [[u, dx], [v, dy]] = plot.axes.map(({ low, high, follows }, i) => {
    const [from, to] = (follows !== null && zoom?.[follows]) || [low, high];
    const size = i ? top - bottom : right - left;
    return [(size * (low - from)) / (to - from), (size * (high - low)) / (to - from)];
  });
  return { left, top, right, bottom, x0: left + u, y0: bottom + v, dx, dy };
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Plot} plot
 * @param {Place} place
 * @param {Brush} brush
 */
export function paintAxes(pen, plot, place, brush) {
  const { left, top, right, bottom } = place;
  const { em } = brush;
  const [x, y] = plot.axes;
  [pen.strokeStyle, pen.lineWidth] = [brush.colour("rule"), 1];
  if (plot.framed) pen.strokeRect(left + 0.5, top + 0.5, right - left - 1, bottom - top - 1);
  [pen.fillStyle, pen.font] = [brush.colour("muted"), font(0.9 * em)];
  let indent = 0;
  plot.axes.forEach((axis, upright) => {
    const widest = Math.max(0, ...axis.ticks.map(([, text]) => pen.measureText(text).width));
    const at = axis.ticks.map(([value]) => {
      const share = (value - axis.low) / (axis.high - axis.low);
      return Math.round(upright ? place.y0 + share * place.dy : place.x0 + share * place.dx);
    });
    const every = Math.ceil((upright ? 1.1 * em : widest + 0.6 * em) / Math.abs(at[1] - at[0])) || 1;
    [pen.textAlign, pen.textBaseline] = upright ? ["right", "middle"] : ["center", "top"];
    at.forEach((p, i) => {
      if (upright ? p < top || p > bottom : p < left || p > right) return;
      if (upright) pen.fillRect(left - 4, p - 0.5, 4, 1);
      else pen.fillRect(p - 0.5, bottom, 1, 4);
      if (i % every) return;
      if (upright) pen.fillText(axis.ticks[i][1], left - 7, p);
      else pen.fillText(axis.ticks[i][1], p, bottom + 7);
    });
    indent = widest;
  });
  [pen.fillStyle, pen.font] = [brush.colour("ink"), font(em)];
  [pen.textAlign, pen.textBaseline] = ["center", "middle"];
  pen.fillText(x.label, (left + right) / 2, bottom + 2.15 * em, right - left);
  pen.save();
  pen.translate(Math.max(left - indent - 1.3 * em, 0.7 * em), (top + bottom) / 2);
  pen.rotate(-Math.PI / 2);
  pen.fillText(y.label, 0, 0, bottom - top + 2 * em);
  pen.restore();
}
