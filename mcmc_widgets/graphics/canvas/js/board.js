// The panels of one view, which follow its size, its theme and whether it is in sight.

import { Panel, write } from "./panel.js";
import { Scene } from "./scene.js";

/** Milliseconds between changes of the words during play. No one reads faster, and text is expensive. */
const READABLE = 90;

export class Board {
  /** @param {HTMLElement} holder @param {Looks} looks @param {Scene[]} scenes */
  constructor(holder, looks, scenes) {
    // MathJax must leave a name such as `$x_` alone.
    holder.classList.add("mcmc-board", "tex2jax_ignore", "mathjax_ignore");
    this.holder = holder;
    this.scenes = scenes;
    this.panels = scenes.map(
      (scene, k) => new Panel(holder, looks, "status" in scene.latest.words ? `card-${k}` : "charts"),
    );
    this.error = document.createElement("div");
    this.error.className = "mcmc-error";
    this.error.setAttribute("role", "alert");
    this.notice = document.createElement("div");
    this.notice.className = "mcmc-notice";
    this.notice.setAttribute("role", "status");
    /** What Python last said was wrong, apart from any chart that failed. */
    this.failure = "";
    this.wordedAt = this.wordTimer = 0;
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
    for (const { sheet } of this.panels) {
      for (const observer of [resized, sighted]) observer.observe(sheet.canvas);
    }
    this.refresh();
  }

  remeasure() {
    const changed = this.panels.filter(({ sheet }) => sheet.measure());
    if (changed.length) this.paint(performance.now(), true);
  }

  refresh() {
    for (const { sheet } of this.panels) sheet.measure();
    this.paint(performance.now(), true);
  }

  /** @param {number} now @param {boolean} unseen Whether to paint even when off screen. */
  paint(now, unseen = false) {
    if (!unseen && !this.inSight.size) return;
    const worded = unseen || now > this.wordedAt + READABLE;
    this.panels.forEach((panel, i) => {
      const scene = this.scenes[i];
      panel.paint(scene, this.calm.matches ? scene.end : scene.phase(now), worded);
    });
    if (worded) {
      this.wordedAt = now;
      this.showError(this.failure);
      if (this.inSight.size) for (const panel of this.panels) panel.fitWords();
      this.holder.closest(".mcmc-explorer")?.classList.toggle("mcmc-dark", this.panels[0]?.sheet.dark);
    }
    // Once the frames stop coming, the last words may still be due.
    clearTimeout(this.wordTimer);
    this.wordTimer = setTimeout(() => this.settle(), READABLE);
  }

  settle() {
    this.panels.forEach((panel, i) => panel.word(this.scenes[i]));
    for (const panel of this.panels) panel.fitWords();
    this.showError(this.failure);
  }

  /** @param {boolean} shown */
  showExact(shown) {
    for (const { sheet } of this.panels) [sheet.brush.exact, sheet.piles] = [shown, null];
    this.refresh();
  }

  /** @param {string} failure */
  showError(failure) {
    this.failure = failure;
    const text = failure || this.scenes.map((scene) => scene.latest.words.error).find(Boolean) || "";
    this.showBanner(this.error, text);
  }

  /** @param {string} text */
  showNotice(text) {
    this.showBanner(this.notice, text);
  }

  /** @param {HTMLElement} banner @param {string} text */
  showBanner(banner, text) {
    write(banner, text);
    if (!text) banner.remove();
    else if (!banner.isConnected) this.holder.append(banner);
  }

  close() {
    clearTimeout(this.wordTimer);
    for (const observer of this.observers) observer.disconnect();
    this.scheme.onchange = null;
    // The front end can keep a closed view for a long time, and canvases are large.
    this.holder.replaceChildren();
    this.panels = [];
    this.inSight.clear();
  }
}
