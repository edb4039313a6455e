// The sheets of one view, with their words. Every text goes in as text, never as markup.

import { fillLegend } from "./legend.js";
import { Scene } from "./scene.js";
import { Sheet } from "./sheet.js";

/** Milliseconds between changes of the words during play. No one reads faster, and text is expensive. */
const READABLE = 90;

/** @param {string} name @param {HTMLElement} parent */
function part(name, parent) {
  const element = parent.appendChild(document.createElement("div"));
  element.className = `mcmc-${name}`;
  return element;
}

/** @param {HTMLElement} element @param {string} text */
function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

class Card {
  /** @param {HTMLElement} holder @param {Looks} looks @param {string} name */
  constructor(holder, looks, name) {
    const card = part(`card mcmc-${name}`, holder);
    const [title, picture, legend] = ["title", "picture", "legend"].map((each) => part(each, card));
    this.sheet = new Sheet(looks);
    picture.append(this.sheet.canvas);
    this.sheet.canvas.setAttribute("role", "img");
    this.sheet.canvas.setAttribute("aria-label", "Plot");
    this.title = title;
    this.legend = legend;
    /** What the legend was last filled from. */
    this.keys = "";
    this.status = part("status", card);
    this.finding = part("finding", part("readout", card));
    this.caption = part("words", card);
    /** @type {Drawing | null} */
    this.shown = null;
    this.phase = 1;
  }

  /** @param {Scene} scene @param {number} phase @param {boolean} worded */
  paint(scene, phase, worded) {
    const { sheet } = this;
    const drawing = scene.latest;
    if (worded) this.word(drawing);
    if (drawing === this.shown && phase === this.phase && sheet.painted >= 0) return;
    if (scene.plots !== sheet.plots) {
      const names = scene.plots[0].axes.map((axis) => axis.label).filter(Boolean);
      sheet.canvas.setAttribute("aria-label", `Plot of ${names.reverse().join(" against ")}`);
    }
    sheet.paint(scene, phase);
    [this.shown, this.phase] = [drawing, phase];
    if ("status" in drawing.words) sheet.canvas.dataset.step = String(drawing.step);
  }

  /** @param {Drawing} drawing */
  word(drawing) {
    const { sheet } = this;
    const { words } = drawing;
    this.caption.classList.toggle("mcmc-caption", "caption" in words);
    write(this.title, words.title ?? "");
    write(this.finding, (words.finding ?? "").replaceAll("\n", "\n⚠ "));
    write(this.caption, words.caption ?? "");
    // A figure stays on the same line as its name.
    const figures = (words.status ?? "").split(" · ");
    while (this.status.children.length > figures.length) this.status.lastChild?.remove();
    figures.forEach((text, i) => {
      const span = this.status.children[i] ?? this.status.appendChild(document.createElement("span"));
      write(/** @type {HTMLElement} */ (span), text);
    });
    const keys = JSON.stringify([drawing.legend, sheet.dark]);
    if (keys !== this.keys) fillLegend(this.legend, drawing.legend, sheet.brush);
    this.keys = keys;
  }
}

export class Board {
  /** @param {HTMLElement} holder @param {Looks} looks @param {Scene[]} scenes */
  constructor(holder, looks, scenes) {
    // MathJax must leave a name such as `$x_` alone.
    holder.classList.add("mcmc-board", "tex2jax_ignore", "mathjax_ignore");
    this.holder = holder;
    this.scenes = scenes;
    this.cards = scenes.map(
      (scene, k) => new Card(holder, looks, "status" in scene.latest.words ? `card-${k}` : "charts"),
    );
    this.error = document.createElement("div");
    this.error.className = "mcmc-error";
    this.error.setAttribute("role", "alert");
    this.wordedAt = 0;
    this.calm = matchMedia("(prefers-reduced-motion: reduce)");
    /** @type {Set<Element>} */
    this.inSight = new Set();
    this.onSight = () => {};
    const resized = new ResizeObserver(() => this.refresh());
    const sighted = new IntersectionObserver((entries) => {
      const before = this.inSight.size;
      for (const { target, isIntersecting } of entries) {
        this.inSight[isIntersecting ? "add" : "delete"](target);
      }
      this.refresh();
      if (this.inSight.size && !before) this.onSight();
    });
    // JupyterLab, Colab and VS Code each mark their theme on one of these two elements.
    const themed = new MutationObserver(() => this.remeasure());
    for (const page of [document.documentElement, document.body]) themed.observe(page, { attributes: true });
    this.scheme = matchMedia("(prefers-color-scheme: dark)");
    this.scheme.onchange = () => this.remeasure();
    this.observers = [resized, sighted, themed];
    for (const { sheet } of this.cards) {
      for (const observer of [resized, sighted]) observer.observe(sheet.canvas);
    }
    this.refresh();
  }

  remeasure() {
    const changed = this.cards.filter(({ sheet }) => sheet.measure());
    if (changed.length) this.paint(performance.now(), true);
  }

  refresh() {
    for (const { sheet } of this.cards) sheet.measure();
    this.paint(performance.now(), true);
  }

  /** @param {number} now @param {boolean} unseen Whether to paint even when off screen. */
  paint(now, unseen = false) {
    if (!unseen && !this.inSight.size) return;
    const worded = unseen || now > this.wordedAt + READABLE;
    if (worded) this.wordedAt = now;
    this.cards.forEach((card, i) => {
      card.paint(this.scenes[i], this.calm.matches ? 1 : this.scenes[i].phase(now), worded);
    });
  }

  /** @param {string} text */
  showError(text) {
    write(this.error, text);
    if (!text) this.error.remove();
    else if (!this.error.isConnected) this.holder.append(this.error);
  }

  close() {
    for (const observer of this.observers) observer.disconnect();
    this.scheme.onchange = null;
    // The front end can keep a closed view for a long time, and canvases are large.
    this.holder.replaceChildren();
    this.cards = [];
    this.inSight.clear();
  }
}
