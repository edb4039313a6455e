"""The lessons as a JupyterLite site.

Its kernel is the site's own copy of Pyodide. What a widget needs is served from the site too, so a
lesson that needs only NumPy loads nothing from another host. SciPy, pandas and matplotlib come from
Pyodide's own distribution.
"""

import hashlib
import json
import shutil
import sys
import zipfile
from pathlib import Path
from typing import Any

from mcmc_widgets.site.fetching import run, wheels

FOR_THE_KERNEL = ("ipython", "jedi", "micropip", "joblib", "tqdm")
"""Packages of Pyodide's distribution, in pure Python, that are served from the site."""
FIRST_CELL = """\
# In the browser, this cell fetches the libraries that the lessons use.
import pyodide_js

await pyodide_js.loadPackage("mcmc-widgets", messageCallback=lambda text: None)
_ = await pyodide_js.loadPackage(
    ["scipy", "pandas", "matplotlib", "seaborn"],
    messageCallback=lambda text: None,
    errorCallback=lambda text: None,
)
if not hasattr(pyodide_js.loadedPackages, "scipy"):
    print("SciPy, pandas and matplotlib did not download. Cells that need them will fail.")"""


def write_lessons(work: Path, site: Path, runtime: Path) -> None:
    """Build JupyterLite into `site`, around the notebooks that are in `work / "lessons"`."""
    for path in (work / "lessons").glob("*.ipynb"):
        notebook = json.loads(path.read_text(encoding="utf-8"))
        cell = {"cell_type": "code", "id": "in-the-browser", "source": FIRST_CELL, "metadata": {}}
        notebook["cells"].insert(0, cell | {"outputs": [], "execution_count": None})
        kernel = {"name": "python", "display_name": "Python (Pyodide)", "language": "python"}
        notebook["metadata"]["kernelspec"] = kernel
        path.write_text(json.dumps(notebook), encoding="utf-8")
    _serve_packages(work, runtime)
    plugin = {"pyodideUrl": f"./../{runtime.name}/pyodide.mjs"}
    settings = {
        "litePluginSettings": {"@jupyterlite/pyodide-kernel-extension:kernel": plugin},
        "exposeAppInBrowser": True,
    }
    (work / "jupyter-lite.json").write_text(json.dumps({"jupyter-config-data": settings}))
    # Only these extensions are wanted, whatever else is installed.
    installed = Path(sys.prefix, "share", "jupyter", "labextensions")
    extensions = (
        "@jupyterlite/pyodide-kernel-extension", "@jupyter-widgets/jupyterlab-manager", "anywidget"
    )  # fmt: skip
    run(
        "Building the lessons",
        *(sys.executable, "-m", "jupyterlite_core", "build", "--apps=lab", "--no-sourcemaps"),
        *("--contents=lessons", f"--output-dir={site}", "--ignore-sys-prefix"),
        *(f"--LiteBuildConfig.federated_extensions={installed / name}" for name in extensions),
        cwd=work,
    )


def _serve_packages(work: Path, runtime: Path) -> None:
    """Rewrite Pyodide's list of packages, so that it points to the site's own wheels first."""
    from jupyterlite_pyodide_kernel.constants import PYODIDE_CDN_URL

    lock = json.loads((runtime / "pyodide-lock.json").read_text(encoding="utf-8"))
    listed: dict[str, Any] = lock["packages"]
    for package in listed.values():
        package["file_name"] = f"{PYODIDE_CDN_URL}/{package['file_name']}"

    def with_dependencies(name: str) -> set[str]:
        package = listed[name.replace("_", "-")]
        below = (with_dependencies(each) for each in package["depends"])
        return {f"{package['name']}=={package['version']}"}.union(*below)

    wanted = set[str]().union(*map(with_dependencies, FOR_THE_KERNEL))
    widgets = {each.name.split("-")[0]: each for each in (work / "wheels").glob("*.whl")}
    fetched = wheels([*wanted, "seaborn"], work / "more")
    own = runtime / "mcmc_widgets-0-py3-none-any.whl"
    with zipfile.ZipFile(own, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in (work / "libraries" / "mcmc_widgets").rglob("*"):
            archive.write(path, path.relative_to(work / "libraries"))
        archive.writestr("mcmc_widgets-0.dist-info/METADATA", "Name: mcmc-widgets\nVersion: 0\n")
    for wheel in [
        *(Path(shutil.copy(each, runtime)) for each in (*fetched, *widgets.values())),
        own,
    ]:
        module, version = wheel.name.split("-")[:2]
        name = module.lower().replace("_", "-")
        new = {"name": name, "imports": [module], "depends": [], "install_dir": "site"}
        listed.setdefault(name, new | {"package_type": "package"}).update(
            file_name=wheel.name,
            version=version,
            sha256=hashlib.sha256(wheel.read_bytes()).hexdigest(),
        )
    listed["mcmc-widgets"]["depends"] = [*(n.replace("_", "-") for n in widgets), *FOR_THE_KERNEL]
    (runtime / "pyodide-lock.json").write_text(json.dumps(lock), encoding="utf-8")
