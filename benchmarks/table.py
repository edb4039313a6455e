"""Measurements, and the one Markdown table that they are printed in."""

import os
import platform
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

HEADINGS = ("Cell", "Ours", "Unit", "Peer", "Theirs", "Ours / theirs", "Goal", "Met")


class Row(NamedTuple):
    """One figure of ours, and perhaps a peer's in the same unit."""

    cell: str
    ours: float
    unit: str
    peer: str = ""
    theirs: float | None = None
    goal: str = ""
    met: bool | None = None


def figure(value: float | None) -> str:
    """Three significant digits, with no exponent."""
    if value is None:
        return ""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if abs(rounded) >= 1000 else f"{rounded:g}"


def line(row: Row) -> str:
    ratio = row.ours / row.theirs if row.theirs else None
    met = "" if row.met is None else "yes" if row.met else "**no**"
    figures = (figure(row.ours), row.unit, row.peer, figure(row.theirs), figure(ratio))
    return _joined((row.cell, *figures, row.goal, met))


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    processor = named[1] if named else platform.processor() or platform.machine()
    return (
        f"{processor}, {os.cpu_count()} cores, {platform.system()}, "
        f"Python {platform.python_version()}"
    )


def print_table(rows: Iterable[Row]) -> None:
    """Each row is printed as soon as it is measured, so that a long run shows progress."""
    print(f"Measured on {hardware()}.\n")
    print(_joined(HEADINGS))
    print(_joined(("---", "---:", "---", "---", "---:", "---:", "---", "---")), flush=True)
    for row in rows:
        print(line(row), flush=True)


def _joined(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
