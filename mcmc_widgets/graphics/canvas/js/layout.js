// Put cards and plots in their places. graphics/layout.py does the same for matplotlib.

/** @param {Box} box @param {number[]} room @param {number} em */
function placed(box, room, em) {
  return box.map(([share, ems], i) => room[i % 2] + share * (room[2 + (i % 2)] - room[i % 2]) + ems * em);
}

/**
 * @param {{ cards: Card[], plots: Plot[] }} scene
 * @param {number} width
 * @param {number} height
 * @param {Brush} brush
 * @param {Limits | null} zoom What the main axes show while Python has yet to redraw.
 * @returns {[number[][], Place[]]} Left, top, right and bottom of each card, and each plot's place.
 */
export function layOut({ cards, plots }, width, height, { em, looks }, zoom) {
  const shape = width < looks.tall * height ? "tall" : width > looks.flat * height ? "flat" : "box";
  const outer = cards.map((card) => placed(card[shape], [0, 0, width, height], em).map(Math.round));
  const inner = outer.map((box) => [...box]);
  for (const { aspect, box, card } of plots.filter((plot) => plot.aspect)) {
    const [left, top, right, bottom] = placed(box, inner[card], em);
    const spare = [right - left - (bottom - top) * aspect, bottom - top - (right - left) / aspect];
    spare.forEach((pixels, i) => {
      const inwards = Math.max(pixels, 0) / 2 / (box[i + 2][0] - box[i][0]);
      inner[card][i] += inwards;
      inner[card][i + 2] -= inwards;
    });
  }
  return [outer, plots.map((plot) => placeOf(plot, placed(plot.box, inner[plot.card], em), zoom))];
}

/** @param {Plot} plot @param {number[]} box @param {Limits | null} zoom @returns {Place} */
function placeOf(plot, box, zoom) {
  const [left, top, farthest, lowest] = box.map(Math.round);
  const [right, bottom] = [Math.max(farthest, left + 1), Math.max(lowest, top + 1)];
  const [[u, dx], [v, dy]] = plot.axes.map(({ low, high, follows }, i) => {
    const [from, to] = (follows !== null && zoom?.[follows]) || [low, high];
    const size = i ? top - bottom : right - left;
    return [(size * (low - from)) / (to - from), (size * (high - low)) / (to - from)];
  });
  const [unit, line] = plot.axes.map(({ low, high }, i) => Math.abs((i ? dy : dx) / (high - low)));
  return { left, top, right, bottom, x0: left + u, y0: bottom + v, dx, dy, unit, line };
}
