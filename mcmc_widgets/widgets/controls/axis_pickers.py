"""The controls that choose what is plotted: lists, or for many names, boxes to search in."""

from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets as widgets

from mcmc_widgets.base.arguments import suggestion

MAX_LISTED = 20
"""More names than this do not fit in an open list."""


class AxisPickers(list[Any]):
    """One for each axis, or none if every name is already on one.

    `guard` wraps what a hand sets off, so that an error is shown.
    """

    def __init__(
        self,
        names: Sequence[str],
        shown: Sequence[str],
        choose: Callable[[list[str]], None],
        guard: Callable[[Callable[..., None]], Callable[..., None]],
    ) -> None:
        self.names, self._shown, self._choose = names, list(shown), choose
        self._showing, act = False, guard(self._picked)
        for name, label in zip(shown, ("across", "up") * (len(names) > len(shown)), strict=False):
            self.append(_picker(names, name, label))
            self[-1].observe(lambda change: self._showing or act(change), "value")

    def suit(self, names: Sequence[str], shown: Sequence[str]) -> bool:
        """Whether they need only be told of a change. A long list is costly to send again."""
        return names == self.names and len(shown) == len(self._shown)

    def show(self, shown: Sequence[str]) -> None:
        self._shown, self._showing = list(shown), True
        try:
            for picker, name in zip(self, shown, strict=False):
                picker.value = name
        finally:
            self._showing = False

    def _picked(self, change: Any) -> None:
        place, wanted = self.index(change.owner), list(self._shown)
        try:
            name = best_match(change.new, self.names) if change.new.strip() else wanted[place]
            # Picking what the other axis has swaps the two.
            wanted = [wanted[place] if each == name else each for each in wanted]
            wanted[place] = name
            self._choose(wanted)
        finally:
            self.show(self._shown)


def best_match(text: str, names: Sequence[str]) -> str:
    """That very name, or else the first that begins with it, or else that has all its words."""
    if text in names:
        return text
    typed, lowered = text.strip().casefold(), [name.casefold() for name in names]
    tests: tuple[Callable[[str], bool], ...] = (
        lambda name: name == typed,
        lambda name: name.startswith(typed),
        lambda name: all(word in name for word in typed.split()),
    )
    for test in tests:
        for name, lower in zip(names, lowered, strict=True):
            if test(lower):
                return name
    raise ValueError(f"No name has {text!r} in it. {suggestion(text, names)}")


def _picker(names: Sequence[str], name: str, label: str) -> Any:
    if len(names) <= MAX_LISTED:
        return widgets.Dropdown(options=names, value=name, description=label)
    picker = widgets.Combobox(
        name,
        options=list(names),
        description=label,
        placeholder=f"search {len(names):,} names",
        continuous_update=False,
    )
    return picker.add_class("mcmc-search")
