"""The result of a check."""

from dataclasses import dataclass


@dataclass(frozen=True, repr=False)
class Report:
    """True if the check passed. It prints as a few lines, also in a failed `assert`."""

    subject: str
    tried: str
    problems: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return not self.problems

    def __repr__(self) -> str:
        if self:
            return f"{self.subject} passed: {self.tried}."
        return "\n".join([f"{self.subject} failed:", *(f"- {line}" for line in self.problems)])


class Failed(Exception):
    """Ends a check at its first fault. The arguments are the report's `problems`."""
