// A canvas that paints a scene. Lasting marks pile up off screen, so every frame costs the same.

import { paintAxes, paintCard } from "./axes.js";
import { layOut } from "./layout.js";
import { paintMark } from "./paint.js";
import { Scene } from "./scene.js";

export class Sheet {
  /** @param {Looks} looks */
  constructor(looks) {
    this.canvas = document.createElement("canvas");
    /** The lasting marks under the passing ones that lie low, and those over them. */
    this.layers = [document.createElement("canvas"), document.createElement("canvas")];
    this.dark = false;
    /** @type {Brush} */
    this.brush = { looks, em: 13, exact: true, colour: (name) => looks.colours[name][Number(this.dark)] };
    this.width = 0;
    this.height = 0;
    /** @type {Plot[]} */
    this.plots = [];
    /** @type {Place[]} */
    this.places = [];
    /** The box of each card, in pixels. @type {number[][]} */
    this.boxes = [];
    /** @type {Limits | null} */
    this.zoom = null;
    /** The piles that the layers show, or null if they must be painted afresh. @type {Mark[][] | null} */
    this.piles = null;
    /** For each card, its pile and how much of that the layers hold. @type {[Mark[], number][]} */
    this.painted = [];
    /** The plots that have marks on the upper layer. @type {Set<number>} */
    this.covered = new Set();
  }

  /** Take the size, the font size and the theme from the page. Says whether any has changed. */
  measure() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const { color, fontSize } = getComputedStyle(this.canvas);
    const [red, green, blue] = (color.match(/[\d.]+/g) ?? []).map(Number);
    const [dark, em] = [red + green + blue > 384, parseFloat(fontSize) || 13];
    const pixels = Math.round(width * devicePixelRatio);
    const same = width === this.width && height === this.height && pixels === this.canvas.width;
    if (same && dark === this.dark && em === this.brush.em) return false;
    [this.width, this.height, this.dark, this.brush.em, this.piles] = [width, height, dark, em, null];
    for (const canvas of [this.canvas, ...this.layers]) {
      [canvas.width, canvas.height] = [pixels, Math.round(height * devicePixelRatio)];
    }
    return true;
  }

  /** @param {Scene} scene @param {number} phase */
  paint(scene, phase) {
    const { width, height } = this;
    if (!width || !height) return;
    const [pen, under, over] = [this.canvas, ...this.layers].map((canvas) => this.penOf(canvas));
    const plots = scene.plotsAt(phase);
    if (scene.piles !== this.piles || plots !== this.plots) {
      [this.boxes, this.places] = layOut({ cards: scene.cards, plots }, width, height, this.brush, this.zoom);
      this.plots = plots;
    }
    if (scene.piles !== this.piles) {
      [this.piles, this.painted, this.covered] = [scene.piles, [], new Set()];
      for (const layer of [under, over]) layer.clearRect(0, 0, width, height);
    }
    const lasting = scene.piles.flatMap((_, card) => {
      const [shown, count] = this.painted[card] ?? [];
      const [pile, wanted] = scene.pile(card, phase);
      const kept = shown === pile && count <= wanted;
      if (!kept) this.blank(scene, card, under, over);
      this.painted[card] = [pile, wanted];
      return pile.slice(kept ? count : 0, wanted);
    });
    const passing = scene.marks(phase);
    this.paintMarks(under, lasting, false, 1);
    pen.globalCompositeOperation = "copy";
    pen.drawImage(under.canvas, 0, 0, width, height);
    pen.globalCompositeOperation = "source-over";
    this.paintMarks(pen, passing, false, phase);
    for (const plot of this.paintMarks(over, lasting, true, 1)) this.covered.add(plot);
    // The upper layer is mostly clear, and to blend all of it would take much of a frame's time.
    pen.save();
    this.clipTo(pen, [...this.covered]);
    if (this.covered.size) pen.drawImage(over.canvas, 0, 0, width, height);
    pen.restore();
    this.paintMarks(pen, passing, true, phase);
  }

  /** @param {CanvasRenderingContext2D} pen @param {number[]} plots */
  clipTo(pen, plots) {
    pen.beginPath();
    for (const { left, top, right, bottom } of plots.map((plot) => this.places[plot])) pen.rect(left, top, right - left, bottom - top);
    pen.clip();
  }

  /** @param {Scene} scene @param {number} card @param {CanvasRenderingContext2D} under @param {CanvasRenderingContext2D} over */
  blank(scene, card, under, over) {
    const box = this.boxes[card];
    // A little more than the card, or its antialiased edge would darken each time it is painted.
    for (const layer of [under, over]) layer.clearRect(box[0] - 2, box[1] - 2, box[2] - box[0] + 4, box[3] - box[1] + 4);
    paintCard(under, scene.cards[card], box, this.brush);
    this.plots.forEach((plot, i) => plot.card === card && paintAxes(under, plot, this.places[i], box, this.brush));
  }

  /** Paint the upper or the lower marks, and return their plots. @param {CanvasRenderingContext2D} pen @param {Mark[]} marks @param {boolean} top @param {number} phase */
  paintMarks(pen, marks, top, phase) {
    const { styles } = this.brush.looks;
    /** @type {Mark[][]} */
    const byPlot = [];
    for (const mark of marks) {
      if ((this.plots[mark.plot].inset || styles[mark.role].top) === top) (byPlot[mark.plot] ??= []).push(mark);
    }
    byPlot.forEach((own, plot) => {
      const place = this.places[plot];
      pen.save();
      this.clipTo(pen, [plot]);
      for (const mark of own) {
        if (styles[mark.role].kind === "lens") this.paintLens(pen, mark.points, place);
        else paintMark(pen, mark, place, this.brush, phase);
      }
      pen.restore();
    });
    return Object.keys(byPlot).map(Number);
  }

  /** @param {CanvasRenderingContext2D} pen @param {ArrayLike<number>} corners @param {Place} place */
  paintLens(pen, corners, place) {
    const [u, v, right, top] = Array.from(corners);
    const { x0, y0, dx, dy } = place;
    const magnified = { ...place, x0: x0 + u * dx, y0: y0 + v * dy, dx: (right - u) * dx, dy: (top - v) * dy };
    for (const mark of this.piles?.[0] ?? []) {
      if (!mark.plot && this.brush.looks.styles[mark.role].exact) paintMark(pen, mark, magnified, this.brush, 1);
    }
  }

  /** @param {HTMLCanvasElement} canvas */
  penOf(canvas) {
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.setTransform(canvas.width / this.width, 0, 0, canvas.height / this.height, 0, 0);
    return pen;
  }
}
