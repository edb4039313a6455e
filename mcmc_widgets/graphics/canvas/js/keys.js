// Space plays and pauses, and the arrows step, unless the control in focus has a use for them.

/**
 * @param {EventTarget} root
 * @param {{ toggle: () => void, step: (direction: number) => void }} actions
 * @param {AddEventListenerOptions} options
 */
export function listenForKeys(root, { toggle, step }, options = {}) {
  /** @param {Event} event */
  const listener = (event) => {
    const { key, target, ctrlKey, metaKey, altKey } = /** @type {KeyboardEvent} */ (event);
    const focus = /** @type {Element} */ (target);
    if (ctrlKey || metaKey || altKey || focus.closest("input, select, pre, [contenteditable]")) return;
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (key === " " && !focus.closest("button")) toggle();
    else if (direction && !focus.closest("[role=slider]")) step(direction);
    else return;
    event.preventDefault();
  };
  root.addEventListener("keydown", listener, options);
}
