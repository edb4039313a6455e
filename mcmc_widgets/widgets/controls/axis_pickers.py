"""The controls that choose what is plotted: lists, or for many names, boxes to search in."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets as widgets

from mcmc_widgets.base.arguments import suggestion

MAX_LISTED = 20
"""The most names in a drop-down list. With more, the picker is a search box."""


def axis_picker(names: Sequence[str], label: str) -> Any:
    if len(names) <= MAX_LISTED:
        return widgets.Dropdown(options=names, description=label)
    picker = widgets.Combobox(
        options=list(names),
        description=label,
        placeholder=f"search {len(names):,} names",
        continuous_update=False,
    )
    return picker.add_class("mcmc-search")


def best_match(text: str, names: Sequence[str]) -> str:
    """Find the name that best matches `text`: equal to it, starting with it, or with its words."""
    if text in names:
        return text
    typed, lowered = text.strip().casefold(), [name.casefold() for name in names]
    words = sorted(typed.split(), key=len, reverse=True)
    tests: tuple[Callable[[str], bool], ...] = (
        lambda name: name == typed,
        lambda name: name.startswith(typed),
        lambda name: set(words) <= set(re.findall(r"\w+", name)),
        lambda name: _has_each(name, words),
    )
    for test in tests:
        for name, lower in zip(names, lowered, strict=True):
            if test(lower):
                return name
    raise ValueError(f"No name has {text!r} in it. {suggestion(text, names)}")


def _has_each(name: str, words: Sequence[str]) -> bool:
    """Return whether each word is in a separate part of `name`."""
    for word in words:
        if word not in name:
            return False
        name = name.replace(word, " ", 1)
    return True
