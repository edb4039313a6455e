"""A real Jupyter server on loopback."""

import contextlib
import json
import os
import secrets
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def private_settings(home, python=sys.executable):
    """The environment for a server that reads and writes nothing of the user's."""
    for name, values in SETTINGS.items():
        path = Path(home, "settings", "@jupyterlab", f"{name}.jupyterlab-settings")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    return {
        **{name: value for name, value in os.environ.items() if name != "MPLBACKEND"},
        **{name: str(Path(home, name)) for name in [*folders, "JUPYTERLAB_WORKSPACES_DIR"]},
        "JUPYTERLAB_SETTINGS_DIR": str(Path(home, "settings")),
        "PATH": os.pathsep.join([str(Path(python).parent), os.environ["PATH"]]),
    }


@contextlib.contextmanager
def serving(command, folder, port, environment):
    """Run `command` until the block ends, once it answers on `port`."""
    log = Path(folder, "server.log")
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        )
    try:
        opener, deadline = (
            urllib.request.build_opener(urllib.request.ProxyHandler({})),
            time.time() + 90,
        )
        while True:
            try:
                opener.open(f"http://127.0.0.1:{port}/api", timeout=5).close()
                break
            except urllib.error.HTTPError:
                break
            except OSError:
                assert process.poll() is None, log.read_text()
                assert time.time() < deadline, log.read_text()
                time.sleep(0.2)
        yield
    finally:
        process.terminate()
        process.wait(30)


class Server:
    """JupyterLab, and Notebook 7 where that is installed, on `folder`."""

    def __init__(self, folder, port, token):
        self.folder, self.port, self.token = Path(folder), port, token

    def url(self, path):
        return f"http://127.0.0.1:{self.port}/{path}{'&' if '?' in path else '?'}token={self.token}"

    def options(self):
        return [
            "--no-browser", "--ip=127.0.0.1", f"--port={self.port}",
            f"--IdentityProvider.token={self.token}", "--LabApp.extension_manager=readonly",
            "--LabApp.expose_app_in_browser=True",
            "--JupyterNotebookApp.expose_app_in_browser=True",
        ]  # fmt: skip

    @classmethod
    @contextlib.contextmanager
    def start(cls, folder, python=sys.executable, launch=("-m", "jupyterlab"), settings=None):
        server = cls(folder, free_port(), secrets.token_hex(16))
        environment = private_settings(Path(folder, ".home"), python) | (settings or {})
        command = [python, *launch, "--allow-root", *server.options()]
        with serving(command, folder, server.port, environment):
            yield server
