"""`SurveyResults`: what a survey found, as plain data that is stored with a run."""

import math
from typing import Any, NamedTuple

from mcmc_widgets.survey.climb import Mode


class SurveyResults(NamedTuple):
    """What calls of the density have shown. The default is a survey that has found nothing."""

    evaluations: int = 0
    """The survey's calls of the density and of its gradient."""
    unfinished: tuple[str, ...] = ()
    """One sentence for each check for which there was no time."""
    modes: tuple[Mode, ...] = ()
    """The modes to compare the draws with, heaviest first."""
    typical_log_density: float = math.nan
    """The mean log-density of the draws, in the coordinates of the modes."""
    roughness: str = ""
    """How the log-density is rough, as in "jumps by 2 at a=0"."""
    ignored: tuple[int, ...] = ()
    """The coordinates on which the log-density does not depend."""
    symmetries: tuple[Any, ...] | None = None
    """The transformations that leave the density unchanged, or None if none was tested."""
