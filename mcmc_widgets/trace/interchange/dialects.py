"""Recognise which program wrote a table of draws, and so which columns are not parameters."""

import re
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.base.names import variables_in
from mcmc_widgets.trace.interchange.statistics import THEIR_NAMES

if TYPE_CHECKING:
    import pandas as pd

CHAIN = ("chain", "chain__", ".chain", "walker")
"""The names that libraries give to the column of chains. The first that a table has is used."""
DRAW = ("draw", "iter__", ".iteration", "iteration", "draw__", ".draw")
LOG_WEIGHT = ".log_weight"
"""The name that R's posterior package reserves for the weights of draws."""
MAYBE_WEIGHTS = frozenset({"weight", "weights", "log_weight", "log_weights", "logwt"})
"""Names that samplers give to weights, but that a parameter may also have."""
NOT_STANS = frozenset(name for name in THEIR_NAMES if not name.endswith("__"))
TURINGS = frozenset({
    "lp", "logjoint", "logprior", "loglikelihood", "log_density", "n_steps", "is_accept",
    "acceptance_rate", "hamiltonian_energy", "hamiltonian_energy_error", "tree_depth",
    "max_hamiltonian_energy_error", "numerical_error", "step_size", "nom_step_size",
})  # fmt: skip
STAN_ENTRY = re.compile(r"(.+?)((?:\.\d+)+)")
"""An entry of an array as CmdStan's files name it, such as `theta.1.2`."""
APPROXIMATIONS = {"lp_approx__": "Pathfinder", "log_g__": "ADVI", "log_q__": "Laplace"}
"""Stan's approximate methods, by the column that only that method writes."""
STEADY_ROWS = 5
"""Rows of a chain with one step size, which show that Stan's warm-up is over."""


class Recognised(NamedTuple):
    """A table of draws in standard form."""

    table: "pd.DataFrame"
    """Only draws, with array entries named as in `theta[1,2]` and in the order of their numbers."""
    statistics: list[Hashable]
    """The columns that describe the sampler's steps."""
    bias: str
    """Why the draws are not from the posterior, if they are not."""


def recognised(table: "pd.DataFrame", parameters: Sequence[str]) -> Recognised:
    """Put a table in standard form. `parameters` are the names that the user gave, if any.

    A parameter may well be called `energy` or `step_size`. So such a column counts as a statistic
    only if the table also has a column that marks it as the output of a known program.
    """
    labels = {label for label in table.columns if isinstance(label, str)}
    unclear = sorted((labels & MAYBE_WEIGHTS) - set(parameters))
    if unclear and LOG_WEIGHT not in labels:
        raise TargetError(
            f"The column {unclear[0]!r} may be a parameter, or the weight of each draw. If it "
            f"holds weights, replace it by a column {LOG_WEIGHT!r} with their logarithms. If it "
            "is a parameter, list it among the names: Run.from_draws(table, names=[...])."
        )
    statistics, bias = set[str](), ""
    if is_stans := bool(labels & (THEIR_NAMES - NOT_STANS)):
        # Stan forbids a name of the user's to end like this.
        statistics = {label for label in labels if label.endswith("__")}
        table = _without_warm_up(table.rename(columns=_bracketed))
        for method in (APPROXIMATIONS[name] for name in labels & APPROXIMATIONS.keys()):
            bias = (
                f"These draws are from Stan's {method} approximation, and not from the posterior. "
                "Compare them with a run of NUTS before you rely on them."
            )
    elif labels & {"numerical_error", "hamiltonian_energy"}:
        statistics = labels & TURINGS
    elif "diverging" in labels:
        statistics = labels & NOT_STANS
    return Recognised(_in_numeric_order(table, always=is_stans), [*sorted(statistics)], bias)


def _bracketed(label: Hashable) -> Hashable:
    match = STAN_ENTRY.fullmatch(str(label))
    return f"{match[1]}[{match[2][1:].replace('.', ',')}]" if match else label


def _without_warm_up(table: "pd.DataFrame") -> "pd.DataFrame":
    """Drop the rows that Stan writes before its draws, and mark the chains of joined files.

    ADVI's first row is its mean. A saved warm-up is told by its step size, which changes at each
    step. After warm-up, the step size is constant in a chain and differs between chains.
    """
    if "log_g__" in table and "log_p__" in table:
        return table[(table["log_g__"] != 0) | (table["log_p__"] != 0)]
    if "stepsize__" not in table:
        return table
    sizes = table["stepsize__"]
    chain = next((name for name in CHAIN if name in {*table.columns, *table.index.names}), None)
    if chain is None:
        chain, marked = "chain__", table.assign(chain__=(sizes.diff() != 0).cumsum())
    else:
        marked = table
    repeats = marked.groupby([chain, "stepsize__"])["stepsize__"].transform("size")
    steady = (repeats >= STEADY_ROWS).to_numpy()
    return marked[steady] if steady.any() else table


def _in_numeric_order(table: "pd.DataFrame", *, always: bool) -> "pd.DataFrame":
    """Undo a sort of the columns as text, which puts `theta[10]` before `theta[2]`.

    Numbers in any other order may be labels, such as doses, and are sorted only with `always`.
    """
    order = np.arange(table.shape[1])
    for variable, columns in variables_in([str(label) for label in table.columns]):
        axes = [
            np.argsort(
                np.array(labels) if always or _sorted_as_text(labels) else range(len(labels))
            )
            for labels in map(list, variable.coords)
        ]
        order[columns] = columns[np.ix_(*axes)]
    return table if (np.diff(order) == 1).all() else table.iloc[:, order]


def _sorted_as_text(labels: list[object]) -> bool:
    """Tell whether whole numbers are sorted as text, with or without the bracket after them."""
    numbers = all(isinstance(label, int) for label in labels)
    return numbers and any(labels == sorted(labels, key=form.format) for form in ("{}", "{}]"))
