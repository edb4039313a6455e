"""Under strict nbval, skip a lesson whose optional libraries are missing.

It runs without them, but does not print what was saved.
"""

from importlib.util import find_spec

import pytest

NEEDS = {"22_other_libraries.ipynb": ("torch", "pymc"), "28_model_checking.ipynb": ("arviz",)}


def pytest_collection_modifyitems(config, items):
    for item in items:
        missing = [name for name in NEEDS.get(item.path.name, ()) if find_spec(name) is None]
        if missing and config.option.nbval:
            reason = f"this lesson's outputs need {' and '.join(missing)}"
            item.add_marker(pytest.mark.skip(reason=reason))
