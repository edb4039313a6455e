"""The first steps of `explore` and `compare`: check the model, start runs, lay out charts."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, cast

import ipywidgets as widgets
import numpy as np
from IPython import get_ipython
from IPython.display import display

from mcmc_widgets.base.arguments import as_seed
from mcmc_widgets.base.limits import MAX_HISTORY_BYTES
from mcmc_widgets.base.progress import DELAY, TICK, meanwhile
from mcmc_widgets.checks.conditionals import require_right_conditionals
from mcmc_widgets.checks.gradient import require_right_gradient
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.engine.live.adjustable_run import live_run
from mcmc_widgets.engine.live.live_run import live_starts
from mcmc_widgets.model.coerce import ModelKeywords
from mcmc_widgets.view.animation import Animation
from mcmc_widgets.view.options import ViewKeywords
from mcmc_widgets.widgets.canvas_widget import close_all, view_of


def open_animation(
    samplers: Mapping[str, BoundSampler], given: Mapping[str, Any], *, by_cost: bool = False
) -> Animation:
    """Start one run for each sampler. `given` holds the arguments of `explore` or `compare`."""
    keywords = cast(ModelKeywords, {name: given[name] for name in ModelKeywords.__annotations__})
    view = cast(ViewKeywords, {name: given[name] for name in ViewKeywords.__annotations__})
    seed = as_seed(given["seed"])
    if not isinstance(flag := given["reparameterize"], bool | np.bool_):
        raise ValueError(f"reparameterize must be True or False, not {flag!r}.")
    with _waiting("Checking the model") as stage:
        model, starts = live_starts(given["target"], given["start"], given["chains"], keywords)
        require_right_gradient(model)
        for sampler in samplers.values():
            require_right_conditionals(model, sampler)
        stage("Finding its scale")
        runs = {label: live_run(model, each, starts, seed) for label, each in samplers.items()}
        for run in runs.values():
            run.limit = MAX_HISTORY_BYTES / len(runs)
        stage("Laying out the charts")
        return Animation(runs, given["axes"], given["charts"], view, by_cost=by_cost)


@contextlib.contextmanager
def _waiting(first: str) -> Iterator[Callable[[str], None]]:
    """Show the current stage and the elapsed time, if the work takes over a second.

    A progress bar would leave its timings in the notebook, and nbval would compare them.
    This leaves no text.
    """
    stages, began = [first], time.perf_counter()

    def draw(finished: threading.Event) -> None:
        if finished.wait(DELAY):
            return
        label = widgets.Label(_dom_classes=["mcmc-waiting"])
        output = display(view_of(label), raw=True, display_id=True)
        while not finished.is_set():
            label.value = f"{stages[-1]}… {time.perf_counter() - began:.0f} s"
            finished.wait(TICK)
        output.update({}, raw=True)
        close_all(label)

    with meanwhile(draw, shown=hasattr(get_ipython(), "kernel")):
        yield stages.append
