"""Dropdowns that choose which parameters are plotted."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from mcmc_widgets.view.projection import Projection


def axis_pickers(projection: Projection, choose: Callable[[list[int]], None]) -> list[Any]:
    """None if every parameter is already on an axis."""
    if len(projection.names) == len(projection.axes):
        return []
    options = [(name, index) for index, name in enumerate(projection.names)]
    pickers = [
        widgets.Dropdown(options=options, value=axis, description=name)
        for axis, name in zip(projection.axes, ("across", "up"), strict=False)
    ]

    def picked(change: Any) -> None:
        twin = next((p for p in pickers if p is not change.owner and p.value == change.new), None)
        if twin is None:
            choose([picker.value for picker in pickers])
        else:
            twin.value = change.old  # The axes swap, and that change is heard in its turn.

    for picker in pickers:
        picker.observe(picked, "value")
    return pickers
