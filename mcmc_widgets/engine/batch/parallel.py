"""Chains in other processes, which hand in their steps as they go.

joblib returns nothing until a call ends, and a generator cannot be paused and sent back. So a
worker leaves its pieces in a folder, where an interrupt or its own death cannot take them.
"""

import contextlib
import itertools
import math
import pickle
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mcmc_widgets.engine.batch.task import ChainTask, Piece, in_turn

REPORT_SECONDS = 1.0
"""How long a worker keeps pieces to itself."""
ROUND_SECONDS = 30.0
"""How long a worker on another machine, which cannot see the folder, goes on before it returns."""
STOP = "stop"


class Outcome(NamedTuple):
    """What a worker returns."""

    pieces: list[Piece]
    """Those that it could not leave in the folder."""
    tasks: list[ChainTask]
    """Nothing, if they could not go on in another process."""
    failure: BaseException | None


def in_parallel(
    tasks: Sequence[ChainTask],
    draws: int,
    deadline: float,
    n_jobs: int,
    collect: Callable[[Piece], None],
) -> list[ChainTask] | None:
    """As `in_turn`. Gives the tasks as they now are, unless their generators were all they had."""
    from joblib import Parallel, delayed, effective_n_jobs

    workers = min(effective_n_jobs(n_jobs), len(tasks))
    groups = [list(tasks[worker::workers]) for worker in range(workers)]
    while True:
        with _mailbox(collect) as folder:
            # Without `max_nbytes`, joblib would make the model's large arrays read-only.
            outcomes: list[Outcome] = Parallel(n_jobs, max_nbytes=None, batch_size=1)(
                delayed(_work)(group, draws, deadline, folder) for group in groups
            )
        for outcome in outcomes:
            for piece in outcome.pieces:
                collect(piece)
        for outcome in outcomes:
            if outcome.failure is not None:
                raise outcome.failure
        groups = [outcome.tasks for outcome in outcomes]
        tasks = sorted(itertools.chain(*groups), key=lambda task: task.chain)
        if time.time() > deadline or all(task.has(draws) for task in tasks):
            return tasks or None


@contextlib.contextmanager
def _mailbox(collect: Callable[[Piece], None]) -> Iterator[Path]:
    """A private folder, which a thread empties into `collect`, out of an interrupt's reach."""
    from concurrent.futures import ThreadPoolExecutor

    closing = threading.Event()

    def empty(folder: Path) -> None:
        last = False
        while not last:
            last = closing.wait(0.1)
            for file in sorted(folder.glob("*.pieces")):
                for piece in pickle.loads(file.read_bytes()):
                    collect(piece)
                file.unlink()

    with (
        tempfile.TemporaryDirectory(prefix="mcmc-widgets-", ignore_cleanup_errors=True) as name,
        ThreadPoolExecutor(1) as thread,
    ):
        try:
            emptying = thread.submit(empty, Path(name))
            yield Path(name)
        finally:
            closing.set()
            (Path(name) / STOP).touch()
    emptying.result()


def _work(tasks: list[ChainTask], draws: int, deadline: float, folder: Path) -> Outcome:
    shared, pieces = folder.is_dir(), []
    resumable = tasks[0].stepper.sampler.resumable
    wait = REPORT_SECONDS if shared else ROUND_SECONDS if resumable else math.inf
    due, reports = time.perf_counter() + wait, itertools.count()
    try:
        for piece in in_turn(tasks, draws, deadline):
            pieces.append(piece)
            if time.perf_counter() < due:
                continue
            if not shared:
                return Outcome(pieces, tasks, None)
            _post(pieces, folder / f"{tasks[0].chain}-{next(reports):09}")
            if (folder / STOP).exists():
                return Outcome([], [], None)
            pieces, due = [], time.perf_counter() + wait
    except (Exception, KeyboardInterrupt) as failure:
        if failure.__cause__ is not None:  # Pickling drops it, so its traceback travels as text.
            failure.add_note("".join(traceback.format_exception(failure.__cause__)))
        with contextlib.suppress(OSError):
            (folder / STOP).touch()
        return Outcome(pieces, [], failure)
    if shared:  # Or they would be lost if another worker died after this one had finished.
        _post(pieces, folder / f"{tasks[0].chain}-{next(reports):09}")
    return Outcome([] if shared else pieces, tasks if resumable else [], None)


def _post(pieces: list[Piece], draft: Path) -> None:
    draft.write_bytes(pickle.dumps(pieces))
    draft.replace(draft.with_suffix(".pieces"))
