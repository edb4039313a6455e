// The buttons that change only the view: Ask first, the Charts menu and Present.

import { Board } from "./board.js";
import { part, write } from "./panel.js";
import { Screen } from "./screen.js";

/** @param {string} name @param {HTMLElement} parent @param {string} text @param {string} tip @param {() => void} act */
function toolButton(name, parent, text, tip, act) {
  const button = part(name, parent, "button");
  [button.textContent, button.title, button.onclick] = [text, tip, act];
  return button;
}

/** @param {HTMLElement} parent @param {string} text @param {(checked: boolean) => void} act */
function checkbox(parent, text, act) {
  const label = part("", parent, "label");
  const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: true });
  box.onchange = () => act(box.checked);
  label.append(box, text);
  return box;
}

export class Tools {
  /**
   * @param {HTMLElement} root
   * @param {Board} board
   * @param {{ asking: () => boolean, ask: (asking: boolean) => void } | null} questions If it has steps.
   * @param {AddEventListenerOptions} options
   */
  constructor(root, board, questions, options = {}) {
    const bar = part("tools", board.holder);
    const present = () => this.screen.toggle();
    this.screen = new Screen(root, () => write(this.present, this.screen.presenting ? "Exit" : "Present"), options);
    this.questions = questions;
    this.ask = toolButton("ask", bar, "Ask first", "Stop each step before its verdict", () => {
      questions?.ask(!questions.asking());
      this.showAsking();
    });
    this.opener = toolButton("opener", bar, "Charts", "Choose what is shown", () => this.open(this.menu.hidden));
    this.menu = part("menu", bar);
    this.present = toolButton("present", bar, "Present", "F, and Escape to return", present);
    this.list = part("", this.menu);
    /** @type {Map<string, HTMLInputElement>} */
    this.boxes = new Map();
    /** Tells the kernel, if there is one, to leave the curves out of stills and exports too. @type {(shown: boolean) => void} */
    this.onExact = () => {};
    this.exact = checkbox(part("", this.menu), "Exact curves", (checked) => {
      board.showExact(checked);
      this.onExact(checked);
    });
    if (!questions) for (const each of [this.ask, this.opener]) each.remove();
    this.open(false);
    this.showAsking();
    document.addEventListener("pointerdown", (event) => event.composedPath().includes(bar) || this.open(false), options);
    bar.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || this.menu.hidden) return;
      event.stopPropagation();
      this.open(false);
      this.opener.focus();
    });
  }

  /** @param {boolean} wanted */
  open(wanted) {
    this.menu.hidden = !wanted;
    this.opener.setAttribute("aria-expanded", String(wanted));
  }

  showAsking() {
    this.ask.setAttribute("aria-pressed", String(Boolean(this.questions?.asking())));
  }

  /**
   * @param {[name: string, title: string, shown: boolean][]} charts
   * @param {(name: string, shown: boolean) => void} choose
   */
  offer(charts, choose) {
    if (charts.map(([name]) => name).join() !== [...this.boxes.keys()].join()) {
      this.list.replaceChildren();
      this.boxes = new Map(charts.map(([name, title]) => [name, checkbox(this.list, title, (shown) => choose(name, shown))]));
      for (const [name, box] of this.boxes) write(part("", /** @type {HTMLElement} */ (box.parentElement), "code"), name);
    }
    const lone = charts.filter(([, , shown]) => shown).length === 1;
    for (const [name, , shown] of charts) Object.assign(this.boxes.get(name) ?? {}, { checked: shown, disabled: shown && lone });
  }
}
