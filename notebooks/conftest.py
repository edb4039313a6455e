"""Under strict nbval, skip the lesson on other libraries where they are missing.

It runs without them, but does not print what was saved.
"""

from importlib.util import find_spec

import pytest


def pytest_collection_modifyitems(config, items):
    missing = " and ".join(name for name in ("torch", "pymc") if find_spec(name) is None)
    for item in items:
        if missing and item.path.match("*other_libraries.ipynb") and config.option.nbval:
            item.add_marker(pytest.mark.skip(reason=f"this lesson's outputs need {missing}"))
