"""The result of a check."""

import html
from dataclasses import dataclass


@dataclass(frozen=True, repr=False)
class Report:
    """The result of a check, which is true if the check passed.

    A report prints as a few lines, also in a failed `assert`.
    """

    subject: str
    tried: str
    problems: tuple[str, ...] = ()
    answered: bool = True
    """False for a stub, such as `...` or a function with an empty body."""

    def __bool__(self) -> bool:
        return not self.problems

    def __repr__(self) -> str:
        if self:
            return f"{self.subject} passed: {self.tried}."
        verdict = "failed" if self.answered else "is not answered yet"
        return "\n".join([f"{self.subject} {verdict}:", *(f"- {line}" for line in self.problems)])

    def _repr_html_(self) -> str:
        colour = "#009e73" if self else "#d55e00" if self.answered else "#999"
        style = f"border-left: 4px solid {colour}; padding: 4px 10px; white-space: pre-wrap"
        # Without these classes, a notebook would typeset whatever lies between two dollar signs.
        plain = "tex2jax_ignore mathjax_ignore"
        return f'<div class="{plain}" style="{style}">{html.escape(repr(self))}</div>'


class Failed(Exception):
    """The exception that ends a check at its first fault. Its arguments are the `problems`."""
