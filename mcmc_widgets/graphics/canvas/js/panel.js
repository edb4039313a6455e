// One sheet with its words. Every text goes in as text, never as markup.

import { fillLegend } from "./legend.js";
import { fit } from "./room.js";
import { Scene } from "./scene.js";
import { Sheet } from "./sheet.js";

/** @param {string} name @param {HTMLElement} parent */
export function part(name, parent, tag = "div") {
  const element = parent.appendChild(document.createElement(tag));
  if (name) element.className = `mcmc-${name}`;
  return element;
}

/** @param {Node} node @param {string} text */
export function write(node, text) {
  // To replace a text node, rather than change it, makes the browser match the page's styles again.
  if (node.textContent !== text) (text && node.childNodes.length === 1 ? node.childNodes[0] : node).textContent = text;
}

/** Three texts, of which the second stands out. @param {Element} element @param {string[]} texts */
function writeStressed(element, texts) {
  if (!element.firstChild) element.append("", document.createElement("strong"), "");
  texts.forEach((text, i) => write(element.childNodes[i], text));
}

export class Panel {
  /** @param {HTMLElement} holder @param {Looks} looks @param {string} name */
  constructor(holder, looks, name) {
    const card = part(`card mcmc-${name}`, holder);
    const head = part("head", card);
    this.title = part("title", head);
    this.readout = part("readout", head);
    this.finding = part("finding", this.readout);
    this.status = part("status", head);
    this.picture = part("picture", card);
    this.legend = part("legend", card);
    this.caption = part("words", card);
    this.sheet = new Sheet(looks);
    this.picture.append(this.sheet.canvas);
    this.sheet.canvas.setAttribute("role", "img");
    this.sheet.canvas.setAttribute("aria-label", "Plot");
    /** What the legend was last filled from. */
    this.keys = "";
    /** @type {Drawing | null} */
    this.shown = null;
    this.phase = 1;
    /** @type {((number: number) => void) | null} Where there is a kernel to show a finding. */
    this.onFinding = null;
  }

  /** @param {string[]} findings */
  list(findings) {
    const { finding: list, onFinding } = this;
    list.dataset.count = findings.length > 1 ? `${findings.length} findings. ` : "";
    list.tabIndex = findings.length ? 0 : -1;
    list.dataset.findings = this.title.dataset.findings = findings.length ? `${findings.length} finding${findings.length > 1 ? "s" : ""}` : "";
    while (list.children.length > findings.length) list.lastChild?.remove();
    findings.forEach((text, i) => {
      const line = /** @type {HTMLElement} */ (list.children[i] ?? part("", list));
      // While presenting, only the first sentence shows until the pointer is on it.
      const [, lead = text, rest = ""] = text.match(/^(.*?\.)( [^a-z].*)$/) ?? [];
      [lead, rest].forEach((words, k) => write(line.children[k] ?? part("", line, "span"), words));
      if (!onFinding || line.onclick) return;
      line.setAttribute("role", "button");
      line.tabIndex = 0;
      // The finding may go at the next step, and the keys would stop working if it had the focus.
      const show = () => {
        onFinding(i);
        this.sheet.canvas.focus({ preventScroll: true });
        this.picture.scrollIntoView({ block: "nearest" });
      };
      // Words that are being selected, so as to copy them, are not being clicked.
      line.onclick = () => getSelection()?.isCollapsed === false && getSelection()?.containsNode(line, true) ? null : show();
      line.onkeydown = ({ key }) => (key === "Enter" ? show() : null);
    });
  }

  /** @param {Scene} scene @param {number} phase @param {boolean} worded */
  paint(scene, phase, worded) {
    const { sheet } = this;
    const drawing = scene.latest;
    if (worded) this.word(scene);
    if (drawing === this.shown && phase === this.phase && sheet.piles) return;
    if (scene.plotsAt(phase) !== sheet.plots) {
      const names = scene.plots[0].axes.map((axis) => axis.label).filter(Boolean);
      const label = names.length ? `Plot of ${names.reverse().join(" against ")}` : scene.cards[0].title;
      sheet.canvas.setAttribute("aria-label", label || "Plot");
      this.picture.style.setProperty("--cards", String(scene.cards.length));
    }
    sheet.paint(scene, phase);
    [this.shown, this.phase] = [drawing, phase];
    if ("status" in drawing.words) sheet.canvas.dataset.step = String(drawing.step);
  }

  /** @param {Scene} scene */
  word({ latest, previous, held }) {
    const { sheet } = this;
    const { words } = latest;
    this.caption.classList.toggle("mcmc-caption", "caption" in words);
    writeStressed(this.title, ["", words.title ?? "", words.subtitle ? ` ${words.subtitle}` : ""]);
    write(this.caption, (held ? words.question : words.caption) ?? "");
    // The numbers, too, would give the verdict away.
    const { status = "", finding = "" } = held ? previous.words : words;
    this.list(finding ? finding.split("\n") : []);
    const figures = status.split(" · ");
    while (this.status.children.length > figures.length) this.status.lastChild?.remove();
    figures.forEach((text, i) => {
      const [, name = text, value = "", rest = ""] = text.match(/^(.*? )(−?\d\S*)(.*)$/) ?? [];
      writeStressed(this.status.children[i] ?? part("", this.status, "span"), [name, value, rest]);
    });
    const early = (/** @type {string[]} */ [role]) => !sheet.brush.looks.styles[role].lags;
    const named = held ? [...previous.legend, ...latest.legend.filter(early)] : latest.legend;
    const legend = [...new Map(named.map((key) => [key.join(), key])).values()];
    const keys = JSON.stringify([legend, sheet.dark, sheet.brush.exact]);
    if (keys !== this.keys) fillLegend(this.legend, legend, sheet.brush);
    this.keys = keys;
  }

  fitWords() {
    for (const room of [this.status, this.legend, this.caption, this.readout]) fit(room);
  }
}
