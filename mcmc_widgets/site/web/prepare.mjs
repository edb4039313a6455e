// Runs packing.py inside Pyodide, when the site is built. Its arguments are two folders.

import { pathToFileURL } from "node:url";

const [distribution, work] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(`${distribution}/pyodide.mjs`).href);
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/work", work);
const failure = pyodide.runPython(`
import sys, traceback
from pathlib import Path

sys.path.append("/work/libraries")
sys.dont_write_bytecode = True
from mcmc_widgets.site.packing import prepare

failure = ""
try:
    prepare(Path("/work"))
except SystemExit as error:
    failure = str(error)
except Exception:
    failure = traceback.format_exc()
failure
`);
if (failure) console.error(failure);
process.exit(failure ? 1 : 0);
