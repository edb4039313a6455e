"""`Finding`: one thing that is wrong with a run."""

from collections.abc import Iterable
from typing import NamedTuple

GRAVITY = (
    "ignored", "zero", "prior", "drift", "stuck", "none_kept", "weights", "multimodal", "rough",
    "divergences", "error", "nan", "wall", "max_depth", "not_converged", "low_ess", "low_bfmi",
    "cut_short", "evidence", "biased", "reducible", "periodic",
)  # fmt: skip
"""Every code, the gravest first."""


class Finding(NamedTuple):
    """What was seen, and what to try next."""

    code: str
    message: str
    parameters: tuple[str, ...] = ()
    """The columns at fault, worst first. For a funnel: the scale, then the effects."""
    chains: tuple[int, ...] = ()
    """The chains at fault. It is empty where none stands out from the rest."""

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: GRAVITY.index(finding.code))


def either(*remedies: str) -> str:
    """A sentence that offers those of `remedies` that are not empty."""
    *others, last = filter(None, remedies)
    words = f"{', '.join(others)}, or {last}" if others else last
    return f"{words[0].upper()}{words[1:]}."
