"""Under `pytest --nbval`, skip the lesson that needs PyTorch and PyMC where they are missing."""

from importlib.util import find_spec

import pytest


def pytest_collection_modifyitems(items):
    missing = " and ".join(name for name in ("torch", "pymc") if find_spec(name) is None)
    for item in items:
        if missing and item.path.match("*torch_and_pymc.ipynb"):
            item.add_marker(pytest.mark.skip(reason=f"this lesson needs {missing}"))
