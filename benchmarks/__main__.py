"""`python -m benchmarks [module ...]`: run the benchmarks, or those named, into one table."""

import argparse
import importlib
import pkgutil
from collections.abc import Iterator

import benchmarks
from benchmarks.table import Row, print_table


def measurements(names: list[str]) -> Iterator[Row]:
    for name in names:
        module = importlib.import_module(f"benchmarks.{name}")
        if hasattr(module, "rows"):
            yield from module.rows()


def main() -> None:
    found = [m.name for m in pkgutil.iter_modules(benchmarks.__path__) if m.name != "__main__"]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=benchmarks.__doc__)
    parser.add_argument("modules", nargs="*", metavar="module", help="by default, all but lessons")
    names = parser.parse_args().modules
    for name in names:
        if name not in found or not hasattr(importlib.import_module(f"benchmarks.{name}"), "rows"):
            parser.error(f"benchmarks/{name}.py is not a module with rows().")
    print_table(measurements(names or [name for name in found if name != "lessons"]))


if __name__ == "__main__":
    main()
