"""A line of source, broken into rows where a programmer would break it."""

import re

from mcmc_widgets.trace.info import Line

INDENT, HANGING = 2, 4
JOINT = re.compile(r"(?<=,) |(?<= =) | (?=(?:[-+/]|if|else|and|or|for) )")
"""A space after a comma or an assignment, or before an operator that binds loosely."""
MAX_INDENT = 24
"""Deeper code is set no further in, so that a row always has room for some text."""


def rows_of(line: Line, columns: int, set_aside: int) -> list[str]:
    """The first leaves `set_aside` columns free. Only a `yield`, which sets nothing, is cut."""
    indent, rest = min(INDENT * line.depth, MAX_INDENT), line.text
    most = columns - set_aside - indent
    if rest.startswith("yield") and len(rest) > most:
        kept = rest[: _break(rest, most - 3)]
        return [f"{' ' * indent}{kept} …{')' * (_depth(kept) > 0)}"]
    rows, lead = [], " " * indent
    while len(rest) > most:
        cut = _break(rest, most)
        rows.append(lead + rest[:cut])
        rest, lead = rest[cut:].lstrip(), " " * (indent + HANGING)
        most = columns - len(lead)
    return [*rows, lead + rest]


def _break(text: str, most: int) -> int:
    """A late space, between two terms and within few brackets, as far as there is one."""
    joints = {found.start() for found in JOINT.finditer(text)}
    spaces = [k for k in range(most // 3, most + 1) if text[k] == " "]
    return min(spaces, key=lambda k: (k not in joints, _depth(text[:k]), -k), default=most)


def _depth(text: str) -> int:
    return sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))
