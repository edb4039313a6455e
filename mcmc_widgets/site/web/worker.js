// Python, on a thread of its own, so that the page never freezes. kernel.py does the work.

import { loadPyodide } from "./pyodide.mjs";

const progress = (share, text) => postMessage({ json: JSON.stringify({ kind: "progress", share, text }), buffers: [] });

async function start() {
  const libraries = fetch("libraries.zip").then((reply) => reply.arrayBuffer());
  const pyodide = await loadPyodide();
  progress(0.5, "Loading NumPy");
  pyodide.unpackArchive(await libraries, "zip", { extractDir: pyodide.runPython("import site; site.getsitepackages()[0]") });
  progress(0.7, "Starting the sampler");
  const post = (json, inPython) => {
    const buffers = inPython.toJs();
    postMessage({ json, buffers }, { transfer: buffers.map(({ buffer }) => buffer) });
  };
  return pyodide.runPython(`
from mcmc_widgets.site.kernel import Kernel

def connect(post):
    kernel = Kernel(lambda json, buffers: post(json, [bytes(each) for each in buffers]))
    return lambda json, buffers: kernel.hear(json, buffers.to_py())

connect
`)(post);
}

const ready = start();
onmessage = async ({ data }) => {
  try {
    (await ready)(data.json, data.buffers);
  } catch (error) {
    const failure = `Python stopped working. Reload the page to start again. ${error}`;
    postMessage({ json: JSON.stringify({ kind: "done", failure }), buffers: [] });
  }
};
