"""What a cell shows while a slow model holds up its widget."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

import ipywidgets as widgets
from IPython import get_ipython
from IPython.display import display

from mcmc_widgets.base.progress import DELAY, TICK, meanwhile
from mcmc_widgets.widgets.canvas_widget import close_all, view_of

CHECKING, SCALING, DRAWING = "Checking the model", "Finding its scale", "Laying out the charts"


@contextlib.contextmanager
def waiting() -> Iterator[Callable[[str], None]]:
    """After a second, show the latest stage that was named, and the time so far.

    Unlike a progress bar, it leaves no text in the notebook, so the clock cannot fail nbval.
    """
    stages, began = [CHECKING], time.perf_counter()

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
