// Paint one mark. mpl/artists.py does the same with matplotlib.

import { paintCrowd } from "./crowd.js";

/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {[number, number]} Point */

const SANS = '-apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif';
const MONO = 'ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace';
/** The width of the thinnest line, in device pixels. */
const HAIRLINE = 0.99;

/** @param {number} em @param {string} kind */
export const font = (em, kind = "") => `${kind === "bold" ? 600 : 400} ${em}px ${kind === "mono" ? MONO : SANS}`;

/**
 * @param {Pen} pen
 * @param {Mark} mark
 * @param {Place} place
 * @param {Brush} brush
 * @param {number} phase
 */
export function paintMark(pen, mark, place, brush, phase) {
  const style = brush.looks.styles[mark.role];
  const [begin, end] = mark.span ?? style.span;
  const waiting = phase < begin && style.kind !== "mover";
  if (waiting || phase >= style.until || !mark.points.length || (style.exact && !brush.exact)) return;
  const grown = phase >= end ? 1 : Math.max((phase - begin) / (end - begin), 0);
  /** @type {Point[]} */
  const points = [];
  for (let i = 0; i < mark.points.length; i += 2) {
    points.push([place.x0 + mark.points[i] * place.dx, place.y0 + mark.points[i + 1] * place.dy]);
  }
  const scale = brush.em / 13;
  pen.fillStyle = pen.strokeStyle = brush.colour(mark.colour || style.colour);
  pen.globalAlpha = style.alpha;
  pen.lineWidth = style.width * scale;
  // Round joins would take most of the time that a long thin line does.
  pen.lineJoin = style.width > 1 ? "round" : "bevel";
  pen.lineCap = style.width > 1 ? "round" : "butt";
  pen.setLineDash(style.dashed ? [5 * scale, 4 * scale] : []);
  /** @param {Point[]} where */
  const stamp = (where) => {
    const { shape, size } = style;
    /** @param {Pen} on @param {Point[]} at */
    const paint = (on, at) => paintShapes(on, at, shape, size * scale, brush);
    // A disc's halo is of a second colour.
    if (!shape || shape === "disc" || !paintCrowd(pen, where, place, shape, size * scale, paint)) paint(pen, where);
  };

  switch (style.kind) {
    case "points":
      return stamp(points);
    case "mover": {
      const half = points.length / 2;
      return stamp(points.slice(half).map((to, i) => between(points[i], to, grown)));
    }
    case "area":
      return paintArea(pen, points, style);
    case "line": {
      const shown = partOf(points, grown);
      if (!style.shape) thinIfFaint(pen);
      trace(pen, shown);
      pen.stroke();
      return stamp(shown);
    }
    case "trail":
      return points.slice(1).forEach((point, i) => {
        pen.globalAlpha = (style.alpha * (i + 1)) / (points.length - 1);
        trace(pen, [points[i], point]);
        pen.stroke();
      });
    case "arrow":
      return paintArrow(pen, points[0], between(points[0], points[1], grown));
    case "ring":
      return paintArea(pen, ringOutline(points), style);
    case "text":
      return paintText(pen, mark, style, place, brush);
  }
}

/** A line under a pixel wide is several times as quick. With the same ink, a faint one looks alike. @param {Pen} pen */
function thinIfFaint(pen) {
  const ratio = (pen.lineWidth * pen.getTransform().a) / HAIRLINE;
  if (ratio <= 1 || ratio >= 2 || pen.globalAlpha * ratio > 1) return;
  pen.lineWidth /= ratio;
  pen.globalAlpha *= ratio;
}

/** @param {Point} a @param {Point} b @param {number} share @returns {Point} */
function between(a, b, share) {
  return [a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])];
}

/** @param {Point[]} points @param {number} share */
function partOf(points, share) {
  const reach = share * (points.length - 1);
  const whole = Math.floor(reach);
  if (whole === points.length - 1) return points;
  return [...points.slice(0, whole + 1), between(points[whole], points[whole + 1], reach - whole)];
}

/** @param {Pen} pen @param {Point[]} points */
function trace(pen, points) {
  pen.beginPath();
  let lifted = true;
  for (const [x, y] of points) {
    if (lifted) pen.moveTo(x, y);
    else pen.lineTo(x, y);
    lifted = Number.isNaN(x + y);
  }
}

/** @param {Pen} pen @param {Point[]} points @param {Style} style */
function paintArea(pen, points, style) {
  trace(pen, points);
  pen.fill("evenodd");
  pen.globalAlpha = 1;
  if (style.outlined) pen.stroke();
}

/** @param {Point[]} points @returns {Point[]} */
function ringOutline([centre, ...ends]) {
  return Array.from({ length: 65 }, (_, i) => {
    const [quarter, angle] = [i >> 4, ((i % 16) * Math.PI) / 32];
    const [x, y] = between(centre, ends[quarter % 4], Math.cos(angle));
    const [u, v] = between(centre, ends[(quarter + 1) % 4], Math.sin(angle));
    return [x + u - centre[0], y + v - centre[1]];
  });
}

/** @param {Pen} pen @param {Point} tail @param {Point} tip */
function paintArrow(pen, tail, tip) {
  const length = Math.hypot(tip[0] - tail[0], tip[1] - tail[1]);
  if (!(length > 1)) return;
  const neck = between(tip, tail, Math.min((4.4 * pen.lineWidth) / length, 0.7));
  const [dx, dy] = [0.42 * (neck[1] - tip[1]), 0.42 * (tip[0] - neck[0])];
  trace(pen, [tail, neck]);
  pen.stroke();
  trace(pen, [tip, [neck[0] + dx, neck[1] + dy], [neck[0] - dx, neck[1] - dy]]);
  pen.fill();
}

/** @param {Pen} pen @param {Point[]} points @param {string} shape @param {number} r @param {Brush} brush */
function paintShapes(pen, points, shape, r, brush) {
  if (!shape) return;
  for (const [x, y] of points) {
    // One path each, so that overlapping marks add up.
    pen.beginPath();
    if (shape === "cross") {
      trace(pen, [[x - r, y - r], [x + r, y + r], [NaN, NaN], [x - r, y + r], [x + r, y - r]]);
    } else if (shape === "diamond") {
      trace(pen, [[x - r, y], [x, y - r], [x + r, y], [x, y + r]]);
    } else if (shape === "square") {
      pen.rect(x - r, y - r, 2 * r, 2 * r);
    } else {
      pen.arc(x, y, r, 0, 2 * Math.PI);
    }
    if (shape === "disc") halo(pen, brush, () => pen.stroke());
    if (shape === "cross" || shape === "hoop") pen.stroke();
    else pen.fill();
  }
}

/** @param {Pen} pen @param {Mark} mark @param {Style} style @param {Place} place @param {Brush} brush */
function paintText(pen, { text = "", points: unit }, style, place, brush) {
  const [x, y] = [place.x0 + unit[0] * place.dx, place.y0 + unit[1] * place.dy];
  const fitting = style.columns ? Math.min(place.unit / style.columns / 0.6, place.line / 1.2) : Infinity;
  const size = Math.min(0.95 * brush.em, fitting);
  pen.font = font(size, style.font);
  pen.textAlign = style.align || (unit[0] < 0.35 ? "left" : unit[0] > 0.65 ? "right" : "center");
  pen.textBaseline = unit[1] > 0.95 ? "top" : "middle";
  if (style.columns) return pen.fillText(text, x, y);
  if (x < place.left - size || x > place.right + size) return;
  // A label is never cut off. It moves into the plot, and shrinks if it is wider than the plot.
  const room = place.right - place.left - 2;
  const wanted = pen.measureText(text).width;
  if (wanted > room) pen.font = font(Math.max((size * room) / wanted, 0.6 * brush.em), style.font);
  const width = Math.min(wanted, room);
  const before = width * (pen.textAlign === "left" ? 0 : pen.textAlign === "right" ? 1 : 0.5);
  const along = Math.max(place.left + 1 + before, Math.min(x, place.right - 1 - width + before));
  const level = pen.textBaseline === "middle" ? Math.max(y, place.top + size / 2) : y;
  halo(pen, brush, () => pen.strokeText(text, along, level, room));
  pen.fillText(text, along, level, room);
}

/** @param {Pen} pen @param {Brush} brush @param {() => void} stroke */
function halo(pen, brush, stroke) {
  pen.save();
  [pen.strokeStyle, pen.lineWidth] = [brush.colour("paper"), brush.em / 4.5];
  stroke();
  pen.restore();
}
