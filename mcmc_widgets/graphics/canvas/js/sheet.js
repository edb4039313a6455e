// A canvas that paints a scene. Lasting marks pile up off screen, so every frame costs the same.

import { paintAxes, placeOf } from "./axes.js";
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
    this.brush = { looks, em: 13, colour: (name) => looks.colours[name][Number(this.dark)] };
    this.width = 0;
    this.height = 0;
    /** @type {Plot[]} */
    this.plots = [];
    /** @type {Place[]} */
    this.places = [];
    /** @type {Limits | null} */
    this.zoom = null;
    /** @type {Mark[]} */
    this.lasting = [];
    /** How many of those marks the layers hold, or -1 if they must be painted afresh. */
    this.painted = -1;
  }

  /** Take the size and the theme from the page. Says whether either has changed. */
  measure() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const [red, green, blue] = (getComputedStyle(this.canvas).color.match(/[\d.]+/g) ?? []).map(Number);
    const dark = red + green + blue > 384;
    const pixels = Math.round(width * devicePixelRatio);
    const same = width === this.width && height === this.height && pixels === this.canvas.width;
    if (same && dark === this.dark) return false;
    [this.width, this.height, this.dark, this.painted] = [width, height, dark, -1];
    this.brush.em = Math.max(11.5, Math.min(width / 50, height / 32, 17));
    for (const canvas of [this.canvas, ...this.layers]) {
      [canvas.width, canvas.height] = [pixels, Math.round(height * devicePixelRatio)];
    }
    return true;
  }

  /** @param {Scene} scene @param {number} phase */
  paint(scene, phase) {
    if (!this.width || !this.height) return;
    const [pen, under, over] = [this.canvas, ...this.layers].map((canvas) => this.penOf(canvas));
    if (scene.lasting !== this.lasting || this.painted < 0) {
      [this.plots, this.lasting, this.painted] = [scene.plots, scene.lasting, 0];
      const { width, height, brush, zoom } = this;
      this.places = this.plots.map((plot) => placeOf(plot, width, height, brush.em, zoom));
      for (const layer of [under, over]) layer.clearRect(0, 0, width, height);
      this.plots.forEach((plot, i) => paintAxes(over, plot, this.places[i], brush));
    }
    const lasting = scene.lasting.slice(this.painted);
    this.painted = scene.lasting.length;
    [under, over].forEach((layer, top) => {
      this.paintMarks(layer, lasting, Boolean(top), 1);
      pen.globalCompositeOperation = top ? "source-over" : "copy";
      pen.drawImage(layer.canvas, 0, 0, this.width, this.height);
      pen.globalCompositeOperation = "source-over";
      this.paintMarks(pen, scene.latest.marks, Boolean(top), phase);
    });
  }

  /** @param {CanvasRenderingContext2D} pen @param {Mark[]} marks @param {boolean} top @param {number} phase */
  paintMarks(pen, marks, top, phase) {
    this.places.forEach((place, plot) => {
      const own = marks.filter((m) => m.plot === plot && this.brush.looks.styles[m.role].top === top);
      if (!own.length) return;
      pen.save();
      pen.beginPath();
      pen.rect(place.left, place.top, place.right - place.left, place.bottom - place.top);
      pen.clip();
      for (const mark of own) paintMark(pen, mark, place, this.brush, phase);
      pen.restore();
    });
  }

  /** @param {HTMLCanvasElement} canvas */
  penOf(canvas) {
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.setTransform(canvas.width / this.width, 0, 0, canvas.height / this.height, 0, 0);
    return pen;
  }
}
