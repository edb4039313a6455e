"""A progress bar that appears after one second. It runs in a thread of its own."""

import contextlib
import functools
import threading
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

DELAY, TICK = 1.0, 0.25


class Reading(NamedTuple):
    """The stage and the counts that the bar shows."""

    stage: str
    done: int = 0
    total: int | None = None
    advice: str = ""
    """Tips on speed, which are shown if the wait is long."""


ADVICE_SECONDS = 5
"""Seconds of waiting before the bar shows tips on speed."""


def progress_bar(
    read: Callable[[], Reading], shown: bool = True
) -> contextlib.AbstractContextManager[None]:
    """Return a context in which a thread calls `read` repeatedly and draws the bar."""
    return meanwhile(functools.partial(_draw, read), shown)


@contextlib.contextmanager
def meanwhile(draw: Callable[[threading.Event], None], shown: bool = True) -> Iterator[None]:
    """Run `draw` in a thread, and set its event when the block is over."""
    finished = threading.Event()
    thread = threading.Thread(target=draw, args=(finished,), daemon=True)
    if shown:
        with contextlib.suppress(RuntimeError):  # Python in a browser has no threads.
            thread.start()
    try:
        yield
    finally:
        finished.set()
        if thread.is_alive():
            thread.join()


def _draw(read: Callable[[], Reading], finished: threading.Event) -> None:
    began = time.perf_counter()
    if finished.wait(DELAY):
        return
    from tqdm.auto import tqdm

    stage = ""
    with tqdm(
        unit="step", unit_scale=True, leave=False, mininterval=0, miniters=0, desc=read().stage
    ) as bar:
        while True:
            reading = read()
            if (reading.stage, reading.total) != (stage, bar.total) or reading.done < bar.n:
                stage = reading.stage
                bar.set_description_str(stage, refresh=False)
                bar.total = reading.total
                bar.initial = 0  # `reset` draws at once, with a rate that counts from here.
                bar.reset()
                bar.n = bar.last_print_n = bar.initial = reading.done
            if time.perf_counter() - began > ADVICE_SECONDS:
                bar.set_postfix_str(reading.advice, refresh=False)
            bar.bar_format = (
                None if reading.total or reading.done else "{desc} [{elapsed}{postfix}]"
            )
            bar.update(reading.done - bar.n)
            if finished.wait(TICK):
                return
