"""`Finding`, and `check`, with which a check declares the findings that it makes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from functools import wraps
from typing import Literal, NamedTuple, TypeAlias

from mcmc_widgets.trace.statistics.analysis import Analysis

CauseName: TypeAlias = Literal[
    "funnel", "pinned", "label_switching", "sign_flip", "angle", "one_chain"
]


class Severity(IntEnum):
    """The order in which findings are listed. An earlier kind of fault can cause a later one."""

    MODEL = auto()
    """The user's function has a mistake."""
    IMPROPER = auto()
    """The posterior has no finite mass."""
    MISSED = auto()
    """The draws leave out part of the posterior."""
    STEPS = auto()
    """Some steps failed."""
    MIXING = auto()
    """The draws are too few, or too dependent, to be trusted."""
    NOTE = auto()
    """The method or the run has a limit that the user should know of."""


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong with a run: what was seen, and what to try next.

    Attributes
    ----------
    code
        A short name for the symptom, such as `"divergences"`.
    message
        The symptom, its cause if one has passed a test, and advice.
    parameters
        The columns at fault, worst first. For a funnel, the scale comes first. For a symmetry, the
        columns to constrain come first.
    chains
        The chains at fault. It is empty if no chain stands out from the rest.
    cause
        None, `"funnel"`, `"pinned"`, `"label_switching"`, `"sign_flip"`, `"angle"` or
        `"one_chain"`.

    Examples
    --------
    >>> draws = np.random.default_rng(1).normal(size=(4, 500, 1))
    >>> draws[2] += 5
    >>> finding = mw.Run.from_draws(draws, ["a"]).diagnose()[0]
    >>> finding.code, finding.cause, finding.parameters, finding.chains
    ('not_converged', 'one_chain', ('a',), (2,))
    """

    code: str
    message: str
    parameters: tuple[str, ...] = ()
    chains: tuple[int, ...] = ()
    cause: CauseName | None = None
    explanation: str = field(default="", repr=False)
    """The sentences that describe the cause and its cure."""
    severity: Severity = field(default=Severity.NOTE, repr=False)

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class Cause(NamedTuple):
    """A reason for bad sampling that has passed a test."""

    name: CauseName
    columns: tuple[int, ...]
    """The columns that are involved. A plot of the first two shows the cause."""
    explanation: str
    """What the cause is and how to cure it, in whole sentences."""


class Symptom(NamedTuple):
    """What a check yields. `check` adds the code, the severity and the cause's explanation."""

    message: str
    parameters: Sequence[str] = ()
    chains: Sequence[int] = ()
    cause: Cause | None = None


Check: TypeAlias = Callable[[Analysis], Iterator[Finding]]
Symptoms: TypeAlias = Callable[[Analysis], Iterator[Symptom]]


def check(code: str, severity: Severity) -> Callable[[Symptoms], Check]:
    """Turn a generator of symptoms into a generator of findings with this code and severity."""

    def declared(symptoms: Symptoms) -> Check:
        @wraps(symptoms)
        def findings(analysis: Analysis) -> Iterator[Finding]:
            for message, parameters, chains, cause in symptoms(analysis):
                name, columns, explanation = cause or (None, (), "")
                blamed = tuple(dict.fromkeys([*analysis.named(columns), *parameters]))
                message = f"{message} {explanation}".rstrip()
                yield Finding(code, message, blamed, tuple(chains), name, explanation, severity)

        return findings

    return declared


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    """Sort findings by severity, and explain each cause only in the first finding that has it."""
    explained_under: dict[str, str] = {}
    result = []
    for finding in sorted(findings, key=lambda each: each.severity):
        if (code := explained_under.get(finding.explanation)) is None:
            result.append(finding)
            if finding.cause:
                explained_under[finding.explanation] = finding.code
        elif code != finding.code:
            reference = f"The cause is given under '{code}'."
            message = finding.message.replace(finding.explanation, reference)
            result.append(replace(finding, message=message))
    return result
