// What the stock controls around a canvas need, so as to work as one widget with it.

import { Feed } from "./feed.js";

/** Stock sliders give their handles and readouts no accessible name. @param {Element} root */
function nameSliders(root) {
  for (const slider of root.querySelectorAll(".widget-slider")) {
    const name = slider.querySelector("label")?.textContent;
    for (const part of slider.querySelectorAll("[role=slider]:not([aria-label])")) {
      if (name) part.setAttribute("aria-label", name);
    }
  }
}

/** A readout prints 1,000 and −2, but would read them as 1 and as no number. @param {any} event */
function plainNumber({ type, key, target }) {
  if (!target.matches(".widget-readout") || (type === "keydown" && key !== "Enter")) return;
  const typed = target.textContent.trim().replace("−", "-");
  const grouped = /^-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(typed);
  // Any other comma is a decimal one.
  const plain = typed.replaceAll(",", grouped ? "" : ".");
  if (plain !== target.textContent) target.textContent = plain;
}

/** A search box suggests only what matches its text, so in focus it starts empty. @param {any} event */
function clearForSearch({ type, target }) {
  if (!target.matches(".mcmc-search input")) return;
  if (type === "focus") [target.dataset.name, target.value] = [target.value, ""];
  else target.value ||= target.dataset.name ?? "";
}

/** @param {HTMLElement} root @param {Feed} feed @param {AbortSignal} signal */
export function joinControls(root, feed, signal) {
  /** @param {string[]} kinds @param {(event: any) => unknown} listener */
  const before = (kinds, listener) => {
    for (const kind of kinds) root.addEventListener(kind, listener, { capture: true, signal });
  };
  // Plain keys are for the control in focus. JupyterLab would take them as commands.
  /** @param {any} event */
  const keep = (event) => {
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    const forJupyter = event.key === "Escape" || (event.key === "Enter" && event.shiftKey);
    if (root.matches(".mcmc-presenting") || (!modified && !forJupyter)) event.stopPropagation();
  };
  root.addEventListener("keydown", keep, { signal });
  before(["pointerdown", "pointermove", "keydown", "click", "change"], (event) => {
    if (event.type !== "pointermove" || event.buttons) feed.report();
  });
  before(["pointerdown", "keydown"], ({ target }) => {
    // This is how Python tells a hand from a front end's echo. It also shows if the kernel is gone.
    feed.say("touch", { slider: target.closest(".widget-slider")?.querySelector("label")?.textContent ?? "" });
  });
  before(["keydown", "blur"], plainNumber);
  before(["focus", "blur"], clearForSearch);
  // The code appears below the fold, some time after it is asked for.
  let codeWanted = false;
  before(["click"], ({ target }) => (codeWanted = target.matches(".mcmc-show-code:not(.mod-active)")));
  nameSliders(root);
  // Controls arrive after the canvas does, and the gallery replaces them.
  const changes = new MutationObserver((records) => {
    if (records.some(({ target }) => !(/** @type {Element} */ (target).closest(".mcmc-board")))) {
      nameSliders(root);
      const code = codeWanted && root.querySelector(".mcmc-code pre");
      if (code) code.scrollIntoView({ block: "nearest" });
      if (code) codeWanted = false;
    }
  });
  changes.observe(root, { childList: true, subtree: true });
  const orphaned = new MutationObserver(() => {
    if (root.classList.contains("jupyter-widgets-disconnected") && feed.connected) feed.disconnect();
  });
  orphaned.observe(root, { attributeFilter: ["class"] });
  signal.addEventListener("abort", () => [changes, orphaned].forEach((each) => each.disconnect()));
}
