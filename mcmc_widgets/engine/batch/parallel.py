"""Run chains in other processes, and collect their chunks while they run.

joblib returns nothing until a call ends, and a running generator cannot be sent back. So each
worker writes its chunks to a folder, where they survive an interrupt or a crash of the worker.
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
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from mcmc_widgets.engine.batch.turns import Deadlines, in_turn
from mcmc_widgets.engine.chain import Chain, Chunk

REPORT_SECONDS = 1.0
"""The seconds between two reports that a worker writes to the folder."""
ROUND_SECONDS = 30.0
"""The seconds after which a worker returns, if it is on a machine that cannot see the folder."""
STOP = "stop"

Report: TypeAlias = list[tuple[int, Chunk]]
"""Chunks in order, each with its chain's number."""


def in_parallel(chains: Sequence[Chain], draws: int, deadlines: Deadlines, n_jobs: int) -> None:
    """Run the chains as `in_turn` does, shared among `n_jobs` processes, and add their chunks."""
    from joblib import Parallel, delayed, effective_n_jobs

    def collect(report: Report) -> None:
        for k, chunk in report:
            chains[k].add(chunk)

    workers = min(effective_n_jobs(n_jobs), len(chains))
    while any(chain.draws < draws for chain in chains):
        light = [
            (k, replace(chain, trace=chain.trace.emptied(), warm_up=None, stepper=None))
            for k, chain in enumerate(chains)
        ]
        with _mailbox(collect) as folder:
            # Without `max_nbytes`, joblib would make the model's large arrays read-only.
            outcomes = Parallel(n_jobs, max_nbytes=None, batch_size=1)(
                delayed(_work)(dict(light[worker::workers]), draws, deadlines, folder)
                for worker in range(workers)
            )
        for report, _ in outcomes:
            collect(report)
        for _, failure in outcomes:
            if failure:
                raise failure
        if time.time() > deadlines.drawing:
            return


@contextlib.contextmanager
def _mailbox(collect: Callable[[Report], None]) -> Iterator[Path]:
    """Make a private folder, and a thread that passes its reports to `collect`.

    An interrupt reaches only the main thread, so it cannot lose a report.
    """
    from concurrent.futures import ThreadPoolExecutor

    closing = threading.Event()

    def empty(folder: Path) -> None:
        last = False
        while not last:
            last = closing.wait(0.1)
            for file in sorted(folder.glob("*.chunks")):
                collect(pickle.loads(file.read_bytes()))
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


def _work(
    chains: dict[int, Chain], draws: int, deadlines: Deadlines, folder: Path
) -> tuple[Report, BaseException | None]:
    """Run chains in a worker. Return the chunks that are not in the folder, and any failure."""
    shared, first = folder.is_dir(), min(chains)
    wait = (
        REPORT_SECONDS if shared else ROUND_SECONDS if chains[first].sampler.resumable else math.inf
    )
    due, names = time.perf_counter() + wait, (folder / f"{first}-{n:09}" for n in itertools.count())
    report: Report = []
    try:
        for k, chunk in in_turn(chains, draws, deadlines):
            chains[k].progress = chunk.progress
            report.append((k, chunk))
            if time.perf_counter() > due:
                if not shared or (folder / STOP).exists():
                    break
                report, due = _posted(report, next(names)), time.perf_counter() + wait
    except (Exception, KeyboardInterrupt) as failure:
        if failure.__cause__ is not None:  # Pickle drops the cause, so send its text.
            failure.add_note("".join(traceback.format_exception(failure.__cause__)))
        with contextlib.suppress(OSError):
            (folder / STOP).touch()
        return report, failure
    # If the last chunks were returned, they would be lost when another worker died.
    return _posted(report, next(names)) if shared else report, None


def _posted(report: Report, draft: Path) -> Report:
    """Leave a report in the folder, and return an empty one."""
    from joblib import wrap_non_picklable_objects

    # Each state has the sampler's settings, and those may be lambdas.
    draft.write_bytes(pickle.dumps(wrap_non_picklable_objects(report, keep_wrapper=False)))
    draft.replace(draft.with_suffix(".chunks"))
    return []
