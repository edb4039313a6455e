"""Runs to and from arrays, pandas and ArviZ."""

from typing import Any

import numpy as np

from mcmc_widgets.base.names import array_shape, by_name, element_names
from mcmc_widgets.results.diagnostics.evidence import Evidence
from mcmc_widgets.results.interchange.arrays import imported_trace
from mcmc_widgets.results.trace import Trace

STATISTICS = {
    "divergent": ("diverging", bool),
    "exhausted": ("reached_max_treedepth", bool),
    "log_density": ("lp", float),
}


def to_arviz(evidence: Evidence) -> Any:
    try:
        import arviz
    except ImportError as error:
        raise ImportError("to_arviz needs ArviZ: pip install arviz") from error

    families: dict[str, list[str]] = {}
    for name in evidence.names:
        families.setdefault(name.partition("[")[0], []).append(name)
    posterior = {}
    for family, members in families.items():
        for name in [family] if array_shape(family, members) else members:
            if name in ("chain", "draw"):
                raise ValueError(
                    f"ArviZ keeps the name {name!r} for an axis: rename the parameter."
                )
            posterior[name] = np.array(by_name(evidence.draws, evidence.names, name))
    stats = {
        theirs: evidence.column(ours).astype(dtype)
        for ours, (theirs, dtype) in STATISTICS.items()
        if ours in evidence.trace
    }
    groups = {"posterior": posterior, "sample_stats": stats}
    return (
        arviz.from_dict(**groups) if arviz.__version__.startswith("0.") else arviz.from_dict(groups)
    )


def from_arviz(data: Any) -> Trace:
    posterior = getattr(data, "posterior", data)
    if not {"chain", "draw"} <= set(getattr(posterior, "sizes", ())):
        raise TypeError(
            "from_arviz takes ArviZ data with a posterior group. For an array, use Run.from_draws."
        )
    names, columns = [], []
    for name, variable in posterior.data_vars.items():
        values = variable.transpose("chain", "draw", ...).values
        names += element_names(str(name), values.shape[2:])
        columns.append(values.reshape(*values.shape[:2], -1))
    stats = getattr(getattr(data, "sample_stats", None), "data_vars", {})

    def stat(*aliases: str) -> Any:
        found = next((stats[name] for name in aliases if name in stats), None)
        return None if found is None else found.transpose("chain", "draw", ...).values

    known = {
        "divergent": stat("diverging", "divergent"),
        "exhausted": stat("reached_max_treedepth", "maxdepth_reached"),
        "log_density": stat("lp", "logp"),
    }
    known = {key: value for key, value in known.items() if value is not None and value.ndim == 2}
    return imported_trace(np.concatenate(columns, axis=2), names, known)
