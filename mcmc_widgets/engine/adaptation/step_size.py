"""The search for the step size at which a given share of proposals is accepted."""

import math

MAX_CHANGE = math.log(3)
"""The largest change of the log step size in one step."""
LOG_LIMIT = 100.0
"""The bound on the log step size. It keeps it finite when all or no proposals are accepted."""
PRECISION = 0.1
"""The standard error at which the log step size is known well enough."""
FEWEST = 20
"""The fewest steps from which that standard error is estimated."""


class StepSearch:
    """Robbins and Monro's stochastic approximation of the log step size.

    The gain falls only when the error changes sign (Kesten's rule), so a step that is far off moves
    quickly and one that is right comes to rest. Dual averaging swings widely to the end, and so
    needs hundreds of steps before its average has the acceptance rate that was asked for.
    """

    def __init__(self, step_size: float, goal: float, largest: float = math.inf) -> None:
        self._goal, self._ceiling = goal, min(math.log(largest), LOG_LIMIT)
        # About how fast acceptance falls with the log step size, for walks and trajectories alike.
        self._slope = 2 * goal * (1 - goal)
        self._log_step = min(math.log(step_size), self._ceiling)
        self._crossings, self._error = 0, 0.0
        self._count, self._squares = 0, 0.0

    @property
    def step_size(self) -> float:
        return math.exp(self._log_step)

    @property
    def settled(self) -> bool:
        """Whether the step size is known to `PRECISION`, or rests at its largest."""
        if self._count < FEWEST:
            return False
        noise = math.sqrt(self._squares) / self._count / self._slope
        at_rest = noise < PRECISION and self._crossings >= FEWEST / 2
        return at_rest or self._log_step == self._ceiling

    def keep_under(self, largest: float) -> None:
        self._ceiling = min(math.log(largest), LOG_LIMIT)
        self._log_step = min(self._log_step, self._ceiling)

    def loosen(self) -> None:
        """Halve the weight of the steps so far, after the target has changed a little."""
        self._crossings //= 2
        self._count //= 2
        self._squares /= 2

    def update(self, accept_prob: float) -> None:
        error = accept_prob - self._goal
        self._crossings += 1 if error * self._error < 0 else 0
        self._error, self._count, self._squares = error, self._count + 1, self._squares + error**2
        change = error / (self._slope * (4 + 1.5 * self._crossings))
        moved = self._log_step + min(max(change, -MAX_CHANGE), MAX_CHANGE)
        self._log_step = min(max(moved, -LOG_LIMIT), self._ceiling)
