// Joins ipywidgets' own front end to Python in a worker. kernel.py is the other end.

/** Milliseconds without an answer, after which Python counts as busy. */
const PATIENCE = 2000;

/** @param {string} file */
const beside = (file) => new URL(file, import.meta.url).href;

/** @returns {Promise<any>} ipywidgets' manager for a plain page, which also knows anywidget. */
async function loadManager() {
  for (const file of ["require.js", "libembed-amd.js"]) {
    const script = document.head.appendChild(document.createElement("script"));
    await new Promise((onload, onerror) => Object.assign(script, { onload, onerror, src: beside(file) }));
  }
  const { requirejs } = /** @type {any} */ (window);
  requirejs.config({ baseUrl: beside("."), waitSeconds: 0 });
  /** @type {any[]} */
  const [{ HTMLManager }, anywidget] = await new Promise((resolve, reject) =>
    requirejs(["@jupyter-widgets/html-manager", "anywidget"], (/** @type {any[]} */ ...all) => resolve(all), reject),
  );
  return new HTMLManager({ loader: async () => anywidget });
}

/** One widget's channel, in the form that ipywidgets expects of Jupyter. */
class Comm {
  /** @param {string} id @param {Python} python */
  constructor(id, python) {
    this.comm_id = id;
    this.python = python;
    /** A model is made some time after its channel opens, so messages wait for its handlers. */
    this.handlers = Object.fromEntries(["comm_msg", "comm_close"].map((kind) => [kind, deferred()]));
  }

  /** @param {Function} handler */
  on_msg(handler) {
    this.handlers.comm_msg.resolve(handler);
  }

  /** @param {Function} handler */
  on_close(handler) {
    this.handlers.comm_close.resolve(handler);
  }

  /** A model sends its next change only once it has heard that Python is idle again.
   * @param {unknown} data @param {any} callbacks @param {unknown} _metadata @param {ArrayBuffer[]} buffers */
  send(data, callbacks, _metadata, buffers = []) {
    const idle = () => callbacks?.iopub?.status?.({ content: { execution_state: "idle" } });
    this.python.ask({ kind: "comm_msg", id: this.comm_id, data }, buffers).then(idle);
  }

  close() {}
}

function deferred() {
  /** @type {(value: any) => void} */
  let resolve = () => {};
  const promise = new Promise((given) => (resolve = given));
  return { promise, resolve };
}

/** @type {Promise<any> | undefined} */
let loading;

export class Python {
  /** @param {HTMLElement} output Where widgets are shown. @param {(message: any) => void} hear For all other news. */
  constructor(output, hear) {
    this.output = output;
    this.hear = hear;
    this.worker = new Worker(beside("worker.js"), { type: "module" });
    this.worker.onerror = () => hear({ kind: "done", failure: "Python could not be loaded. Reload the page to try again." });
    /** @type {Map<string, Comm>} */
    this.comms = new Map();
    /** @type {(() => void)[]} For each question, in order: what to call once it is answered. */
    this.waiting = [];
    this.timer = 0;
    /** Messages are handled in order, and only once the front end is there. */
    this.handled = (loading ??= loadManager());
    this.worker.onmessage = ({ data }) => {
      const message = JSON.parse(data.json);
      if (message.kind === "progress") return hear(message);
      this.handled = this.handled.then(async () => this.receive(await loading, message, data.buffers)).catch(reportError);
    };
  }

  /** @param {object} message @param {ArrayBuffer[]} buffers @returns {Promise<void>} */
  ask(message, buffers = []) {
    this.worker.postMessage({ json: JSON.stringify(message), buffers });
    if (!this.waiting.length) this.watch();
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  watch() {
    this.timer = setTimeout(() => this.hear({ kind: "busy" }), PATIENCE);
  }

  /** @param {any} manager @param {any} message @param {Uint8Array[]} arrays */
  async receive(manager, message, arrays) {
    const { kind, id, data, metadata } = message;
    const buffers = arrays.map(({ buffer }) => new DataView(buffer));
    const forWidget = { content: { comm_id: id, data }, metadata, buffers };
    if (kind === "comm_open") {
      this.comms.set(id, new Comm(id, this));
      manager.handle_comm_open(this.comms.get(id), forWidget);
    } else if (kind === "comm_msg" || kind === "comm_close") {
      this.comms.get(id)?.handlers[kind].promise.then((handle) => handle(forWidget));
      if (kind === "comm_close") this.comms.delete(id);
    } else if (kind === "show") {
      const view = await manager.create_view(await manager.get_model(id));
      await manager.display_view(view, this.output);
    } else if (kind === "done") {
      clearTimeout(this.timer);
      this.waiting.shift()?.();
      if (this.waiting.length) this.watch();
    }
    if (!kind.startsWith("comm_")) this.hear(message);
  }

  /** End Python at once, whatever it is doing, and close its widgets. */
  stop() {
    this.worker.terminate();
    clearTimeout(this.timer);
    this.ask = () => new Promise(() => {});
    for (const comm of this.comms.values()) comm.handlers.comm_close.promise.then((handle) => handle({}));
  }
}
