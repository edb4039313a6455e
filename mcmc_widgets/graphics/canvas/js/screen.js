// Present: one widget over the whole screen, or where a frame forbids that, over the window.

/** Give the keys to the picture, so that Space plays and does not press a button. @param {HTMLElement} root */
export function focusPicture(root) {
  const canvas = root.querySelector("canvas");
  canvas?.setAttribute("tabindex", "0");
  canvas?.focus({ preventScroll: true });
}

export class Screen {
  /** @param {HTMLElement} root @param {() => void} onChange @param {AddEventListenerOptions} options */
  constructor(root, onChange, options) {
    this.root = root;
    this.onChange = onChange;
    root.addEventListener("fullscreenchange", () => document.fullscreenElement !== root && this.leave(), options);
    options.signal?.addEventListener("abort", () => this.leave());
  }

  get presenting() {
    return this.root.classList.contains("mcmc-presenting");
  }

  toggle() {
    if (this.presenting) this.leave();
    else this.enter();
  }

  async enter() {
    const { root } = this;
    root.classList.add("mcmc-presenting");
    // Without this, a click on the background would send the keys to the hidden notebook.
    root.tabIndex = -1;
    this.onChange();
    try {
      await root.requestFullscreen();
      if (!this.presenting) await document.exitFullscreen();
    } catch {
      if (!this.presenting) return;
      // A notebook's panels confine fixed elements, but not those of the top layer.
      root.popover = "manual";
      root.showPopover?.();
    }
    if (this.presenting) root.focus();
  }

  leave() {
    const { root } = this;
    if (!this.presenting) return;
    root.classList.remove("mcmc-presenting");
    root.popover = null;
    if (document.fullscreenElement === root) document.exitFullscreen();
    focusPicture(root);
    root.removeAttribute("tabindex");
    this.onChange();
  }
}
