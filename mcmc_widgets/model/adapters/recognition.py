"""Tell which library a value or a function belongs to, without importing any.

A library that the user has not imported cannot have made anything of theirs.
"""

import inspect
import sys
from collections.abc import Iterable
from pathlib import Path

from mcmc_widgets.model.calling.functions import UserFunction

ADAPTERS = {
    "numpyro": "Target.from_numpyro",
    "torch": "Target.from_torch",
    "tensorflow_probability": "Target.from_tensorflow",
    "tensorflow": "Target.from_tensorflow",
    "pymc": "Target.from_pymc",
    "pytensor": "Target.from_pymc",
    "jax": "Target.from_jax",
}
"""A library comes before any that it is built on."""

CLASSES = (
    ("torch", "Tensor"),
    ("torch.nn", "Module"),
    ("torch.distributions", "Distribution"),
    ("jax", "Array"),
    ("numpyro.distributions", "Distribution"),
    ("tensorflow", "Tensor"),
    ("tensorflow", "Variable"),
    ("tensorflow", "Module"),
    ("pymc", "Model"),
    ("pytensor.graph", "Variable"),
)


def is_instance(value: object, module: str, name: str) -> bool:
    """Return `isinstance(value, module.name)`, or False if `module` has not been imported."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def adapter_for(value: object) -> str | None:
    """Return the name of the adapter for the library that made `value`, or None."""
    return _first_adapter(_libraries_of(value))


def adapter_in_use(function: UserFunction, files: Iterable[str]) -> str | None:
    """Look for a library in the `files` of a traceback, and in what `function` refers to."""
    found, paths = set(), [Path(file) for file in files]
    if inspect.isfunction(function):
        used = inspect.getclosurevars(function)
        for value in (*used.globals.values(), *used.nonlocals.values()):
            found |= _libraries_of(value)
            if inspect.ismodule(value) and (file := getattr(value, "__file__", None)):
                paths.append(Path(file))
    for library in ADAPTERS:
        home = getattr(sys.modules.get(library), "__file__", None)
        if home and any(path.is_relative_to(Path(home).parent) for path in paths):
            found.add(library)
    return _first_adapter(found)


def _libraries_of(value: object) -> set[str]:
    return {module.split(".")[0] for module, name in CLASSES if is_instance(value, module, name)}


def _first_adapter(libraries: set[str]) -> str | None:
    return next((adapter for library, adapter in ADAPTERS.items() if library in libraries), None)
