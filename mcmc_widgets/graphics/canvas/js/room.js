// Words have rooms of a fixed height, so that nothing moves when they change. None is ever cut off.

/** For each room, the width that it has grown for and the text that it was fitted to. @type {WeakMap<Element, { width: number, text: string | null }>} */
const fitted = new WeakMap();

/**
 * Shrink the type until the words fit, as far as the style sheet's `--least` allows. Then make the
 * room taller. It stays so until its width changes, or the picture would jump at every step.
 * @param {HTMLElement} room
 */
export function fit(room) {
  const { style, clientWidth: width, textContent: text } = room;
  const last = fitted.get(room);
  const overflows = () => room.scrollHeight > room.clientHeight + 1;
  if (last?.width === width && last.text === text && !overflows()) return;
  fitted.set(room, { width, text });
  if (last?.width !== width) style.minHeight = "";
  style.removeProperty("--fit");
  if (!overflows()) return;
  const look = getComputedStyle(room);
  if (look.overflowY === "visible") return;
  const least = Number(look.getPropertyValue("--least")) || 1;
  for (let percent = 95; percent >= 100 * least && overflows(); percent -= 5) style.setProperty("--fit", String(percent / 100));
  if (overflows()) style.minHeight = `${room.scrollHeight}px`;
}
