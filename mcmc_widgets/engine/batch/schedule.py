"""`Schedule`: how `sample` shares out its `seconds`."""

import math
import time
from typing import NamedTuple


class Schedule(NamedTuple):
    """The `time.time()` at which each stage gives way to the next. By default none has to."""

    search: float = math.inf
    """The search for modes, before the run."""
    first_climb: float = math.inf
    """Its climb from the start, which may go on for longer, since the chains' scale rests on it."""
    warm_up: float = math.inf
    drawing: float = math.inf
    checks: float = math.inf
    """The rest of the search. What is left after that is for judging the draws."""

    @classmethod
    def of(cls, seconds: float) -> "Schedule":
        """From now, with over half of the time for drawing."""
        now = time.time()
        return cls(*(now + share * seconds for share in (0.1, 0.25, 0.3, 0.85, 0.95)))

    @property
    def is_limited(self) -> bool:
        return self.checks < math.inf


UNLIMITED = Schedule()
