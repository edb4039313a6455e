// Paint cards, and the ticks and labels of plots.

import { font } from "./paint.js";

/** The most letters in a label that is not rotated. */
const SHORT = 2;

/** @param {CanvasRenderingContext2D} pen @param {Card} card @param {number[]} box @param {Brush} brush */
export function paintCard(pen, card, [left, top, right, bottom], { em, colour }) {
  pen.fillStyle = colour("paper");
  pen.beginPath();
  pen.roundRect(left, top, right - left, bottom - top, 0.6 * em);
  pen.fill();
  [pen.fillStyle, pen.font] = [colour("ink"), font(em, "bold")];
  [pen.textAlign, pen.textBaseline] = ["left", "middle"];
  pen.fillText(card.title, left + em, top + 1.25 * em, right - left - 2 * em);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Plot} plot
 * @param {Place} place
 * @param {number[]} card
 * @param {Brush} brush
 */
export function paintAxes(pen, plot, place, card, brush) {
  const { left, top, right, bottom } = place;
  const { em } = brush;
  const [x, y] = plot.axes;
  pen.fillStyle = brush.colour("rule");
  if (plot.framed) pen.fillRect(left - 1, top, 1, bottom - top + 1);
  if (plot.framed) pen.fillRect(left, bottom, right - left, 1);
  [pen.fillStyle, pen.font] = [brush.colour("muted"), font(0.9 * em)];
  let indent = 0;
  plot.axes.forEach((axis, upright) => {
    [pen.textAlign, pen.textBaseline] = upright ? ["right", "middle"] : ["center", "top"];
    const widths = axis.ticks.map(([, text]) => pen.measureText(text).width);
    indent = Math.max(0, ...widths);
    // Unless each clears its neighbour, all get the room of the widest, and so thin out evenly.
    const unit = place.dx / (axis.high - axis.low);
    const clear = axis.ticks.every(([value], i) => !i || (value - axis.ticks[i - 1][0]) * unit >= (widths[i - 1] + widths[i]) / 2 + 0.6 * em);
    const room = upright ? 1.1 * em : clear ? 0 : indent + 0.6 * em;
    let last = Infinity;
    for (const [value, text] of axis.ticks) {
      const share = (value - axis.low) / (axis.high - axis.low);
      const at = Math.round(upright ? place.y0 + share * place.dy : place.x0 + share * place.dx);
      const half = pen.measureText(text).width / 2;
      const inside = upright ? at >= top && at <= bottom : at >= Math.max(left, card[0] + half) && at <= Math.min(right, card[2] - half);
      if (!inside || Math.abs(at - last) < room) continue;
      if (upright) pen.fillText(text, left - 0.45 * em, at);
      else pen.fillText(text, at, bottom + 0.45 * em);
      last = at;
    }
  });
  pen.font = font(em);
  [pen.textAlign, pen.textBaseline] = ["center", "middle"];
  pen.fillText(x.label, (left + right) / 2, bottom + 2 * em, right - left);
  pen.save();
  pen.translate(Math.max(left - indent - 1.4 * em, card[0] + 0.8 * em), (top + bottom) / 2);
  if (y.label.length > SHORT) pen.rotate(-Math.PI / 2);
  pen.fillText(y.label, 0, 0, bottom - top);
  pen.restore();
}
