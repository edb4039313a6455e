// Space plays and pauses, the arrows and a clicker's keys step, and F presents, unless the control
// in focus has a use for them.

import { focusPicture, Screen } from "./screen.js";

/** @type {Record<string, number>} */
const DIRECTIONS = { ArrowLeft: -1, ArrowRight: 1, PageUp: -1, PageDown: 1 };
const TYPED_IN = "select, pre, textarea, input:not([type=range], [type=checkbox]), [contenteditable]";

/**
 * @param {HTMLElement} root
 * @param {Screen} screen
 * @param {{ toggle: () => void, step: (direction: number) => void, undo?: () => void } | null} actions If it has steps.
 * @param {AddEventListenerOptions} options
 */
export function listenForKeys(root, screen, actions, options = {}) {
  /** @param {KeyboardEvent} event */
  const listener = (event) => {
    const { key, target, ctrlKey, metaKey, altKey } = event;
    const focus = /** @type {Element} */ (target);
    // A clicker must work whichever control was touched last.
    const clicker = screen.presenting && key.startsWith("Page");
    const inMenu = root.querySelector(".mcmc-tools:focus-within .mcmc-menu:not([hidden])");
    // A closed picker would take ← and → too, and each would load another run.
    const sideways = ["ArrowLeft", "ArrowRight"].includes(key) && focus.matches("select");
    if ((ctrlKey || metaKey) && key === "z" && actions?.undo && !focus.closest("[contenteditable]")) actions.undo();
    else if (ctrlKey || metaKey || altKey) return;
    else if (key === "Escape" && screen.presenting && !inMenu) screen.leave();
    else if (!clicker && !sideways && focus.closest(TYPED_IN)) return;
    else if (key === "f" || key === "F") screen.toggle();
    else if (actions && key === " " && !focus.closest("button, input")) actions.toggle();
    else if (actions && key in DIRECTIONS && (clicker || !focus.closest("input, [role=slider]"))) actions.step(DIRECTIONS[key]);
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  root.addEventListener("keydown", listener, { ...options, capture: true });
  // A control that is removed or disabled loses the focus. While presenting, the keys must go on working.
  /** @param {KeyboardEvent} event */
  const astray = (event) => {
    if (!screen.presenting || event.composedPath().includes(screen.root)) return;
    focusPicture(screen.root);
    listener(event);
  };
  addEventListener("keydown", astray, { ...options, capture: true });
  // After a click on a button, Space should play, and not press that button again.
  /** @param {any} event */
  const clicked = ({ detail, target }) => {
    if (detail && target.closest(":is(.mcmc-transport, .mcmc-settings) button, .mcmc-ask, .mcmc-retrace")) focusPicture(screen.root);
  };
  root.addEventListener("click", clicked, { ...options, capture: true });
}
