// A page of the site: it starts Python, and looks after the address, the editor and Stop.

import { Python } from "./manager.js";

/** @param {string} id @returns {any} */
const named = (id) => document.getElementById(id);
const [output, notice, printed, busy, editor] = ["output", "notice", "printed", "busy", "program"].map(named);
const { program } = JSON.parse(named("data").textContent);
const SAVED = "mcmc-widgets program";
let [started, addressTimer, link] = [false, 0, ""];
let python = new Python(output, hear);

/** @param {any} message */
function hear({ kind, text, share, failure }) {
  if (kind === "progress" && named("loading")) [named("stage").textContent, named("progress").value] = [text, share];
  if (kind === "printed") printed.textContent = text;
  if (kind === "clear") printed.textContent = link = "";
  if (kind === "link") follow(text);
  if (kind === "show") takeOver();
  if (kind === "busy") busy.hidden = !started;
  if (kind === "done") [started, busy.hidden] = [true, true];
  if (kind === "done" && failure !== null) notice.textContent = failure;
  if (kind === "done" && named("copy")) named("copy").disabled = !link;
}

/** Safari limits how often the address may change, so it waits until a slider is at rest. @param {string} text */
function follow(text) {
  link = text;
  named("copied").textContent = "";
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, "", `#${text}`), 150);
}

/** Replace the first picture by the live widget, and pass on a press of Play. */
function takeOver() {
  const first = named("loading");
  if (!first) return;
  first.remove();
  if (!first.querySelector("[aria-pressed=true]")) return;
  const press = () => {
    /** @type {HTMLElement | null} */
    const play = output.querySelector("canvas[data-step]") && output.querySelector("button.mcmc-play");
    if (!play) requestAnimationFrame(press);
    else if (play.textContent?.trim() === "Play") play.click();
  };
  press();
}

function open() {
  return python.ask(program ? { kind: "program", text: program } : { kind: "link", text: location.hash.slice(1) });
}

named("stop").onclick = () => {
  python.stop();
  python = new Python(output, hear);
  [started, busy.hidden] = [false, true];
  notice.textContent = `Python was stopped. ${editor ? "Change the program and press Run." : "Reload the page to start again."}`;
};

if (editor) {
  const run = async () => {
    notice.textContent = "";
    scrollTo({ top: 0 });
    clearTimeout(addressTimer);
    // After a stop, Python needs a few seconds to start. Then this program may hold it up too.
    started = true;
    await python.ask({ kind: "program", text: editor.value });
  };
  named("run").onclick = run;
  named("gallery").onclick = () => open().then(() => scrollTo({ top: 0 }));
  named("copy").onclick = async () => {
    const address = new URL(`#${link}`, location.href).href;
    try {
      await navigator.clipboard.writeText(address);
      named("copied").textContent = "Copied.";
    } catch {
      named("copied").textContent = address;
    }
  };
  editor.onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    if (event.shiftKey || event.ctrlKey || event.metaKey) return run();
    const line = editor.value.slice(0, editor.selectionStart).split("\n").at(-1);
    document.execCommand("insertText", false, `\n${line.match(/^ */)[0]}${line.endsWith(":") ? "    " : ""}`);
  };
  addEventListener("hashchange", open);
}
open();

// A frame from another site may forbid storage, so this comes last.
if (editor) {
  editor.value = localStorage.getItem(SAVED) ?? editor.value;
  editor.oninput = () => localStorage.setItem(SAVED, editor.value);
}
