"""`Run`: draws, and what to make of them."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mcmc_widgets.inference import convergence, interchange
from mcmc_widgets.inference.findings import Finding, diagnose
from mcmc_widgets.inference.record import Divergences, Events, Record
from mcmc_widgets.model.arguments import as_count, columns_named, suggestion
from mcmc_widgets.model.arrays import Array

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from mcmc_widgets.widgets.explorer import Explorer


@dataclass(frozen=True, repr=False, eq=False)
class Run:
    """The draws of one or more chains.

    Attributes
    ----------
    draws
        `(chain, draw, dim)`, in the user's coordinates. A rejection repeats the point.
    names
        One for each parameter.

    Examples
    --------
    >>> run = mw.sample(targets.normal_mean(), seed=1, progress=False)
    >>> run["mu"].shape, run.diagnose()
    ((4, 1000), [])
    """

    draws: Array
    names: list[str]
    events: Events
    diverged: Divergences
    record: Record = field(default_factory=Record)
    settled: int = 0
    """Draws before the last change of settings, which statistics leave out."""

    @property
    def seed(self) -> int | None:
        """The seed that repeats this run, also when none was given."""
        return self.record.seed

    @property
    def acceptance_rate(self) -> float:
        """The share of steps that were accepted, over all chains."""
        events = self.events.after(self.settled)
        steps = int(events.steps.sum()) + self.record.wasted
        return int(events.accepted.sum()) / steps if steps else float("nan")

    @property
    def divergences(self) -> int:
        """How many trajectories diverged after warm-up."""
        return len(self.diverged.draw)

    @property
    def evaluations(self) -> int:
        """Calls of the density plus calls of the gradient by the chains, warm-up included."""
        return self.density_evaluations + self.gradient_evaluations

    @property
    def density_evaluations(self) -> int:
        """Finite differences count here, as the calls of the density that they are."""
        return round(self.record.cost[0])

    @property
    def gradient_evaluations(self) -> int:
        return round(self.record.cost[1])

    def __getitem__(self, name: str) -> Array:
        """`(chain, draw)` for a parameter. `"theta"` gathers `theta[0]`, ... on further axes."""
        columns = columns_named(name, self.names)
        if not columns:
            raise KeyError(f"No parameter is named {name!r}. {suggestion(name, self.names)}")
        if name in self.names:
            return self.draws[..., columns[0]]
        shape = interchange.array_shape(name, [self.names[i] for i in columns]) or (len(columns),)
        return self.draws[..., columns].reshape(*self.draws.shape[:2], *shape)

    def discard(self, n: int) -> "Run":
        """The same run without its first `n` draws: burn-in, chosen after looking."""
        n = as_count("n", n, 0)
        if n and n >= self.draws.shape[1]:
            raise ValueError(f"Cannot discard n={n} of {self.draws.shape[1]} draws: none is left.")
        dropped = self.draws[:, :n]
        before = dropped if self.record.warmup is None else np.hstack([self.record.warmup, dropped])
        return replace(self.after(n), record=replace(self.record, warmup=before))

    def after(self, n: int) -> "Run":
        """A view of the draws from number `n` on."""
        return replace(
            self, draws=self.draws[:, n:], events=self.events.after(n),
            diverged=self.diverged.after(n), settled=max(self.settled - n, 0),
        )  # fmt: skip

    def summary(self) -> "pd.DataFrame":
        """Each parameter's mean, sd, quantiles, Monte Carlo error, ESS and R-hat, unrounded."""
        import pandas as pd

        draws = self.draws[:, self.settled :]
        pooled = draws.reshape(-1, len(self.names))
        if len(pooled) < 2:
            pooled = np.full((2, len(self.names)), pooled[0] if len(pooled) else np.nan)
        with np.errstate(all="ignore"):
            low, middle, high = np.quantile(pooled, [0.05, 0.5, 0.95], axis=0)
            columns = {"mean": pooled.mean(axis=0), "sd": pooled.std(axis=0, ddof=1)}
        columns |= {"q5": low, "q50": middle, "q95": high}
        for measure in ("mcse_mean", "ess_bulk", "ess_tail", "r_hat"):
            columns[measure] = getattr(convergence, measure)(draws)
        return pd.DataFrame(columns, index=self.names)

    def diagnose(self) -> list[Finding]:
        """What is wrong with this run, each with a `code` and a `message`. Empty if nothing is."""
        return list(self._findings)

    @cached_property
    def _findings(self) -> list[Finding]:
        return diagnose(self.after(self.settled), seconds=10)

    def __repr__(self) -> str:
        chains, draws, _ = self.draws.shape
        names = ", ".join(self.names if len(self.names) <= 6 else [*self.names[:5], "..."])
        codes = ", ".join(finding.code for finding in self._findings) or "none"
        size = f"{chains} × {draws:,} draws"
        return f"<Run of {self.record.sampler}: {size} of {names}; findings: {codes}>"

    def _repr_html_(self) -> str:
        # `tex2jax_ignore` and its successor keep a name with dollar signs from being typeset.
        table = interchange.rounded(self.summary()).to_html(max_rows=24, border=0)
        notes = "".join(f"<li>{html.escape(str(finding))}</li>" for finding in self._findings)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(repr(self)[1:-1])}</p>'
            f"{table}{notes and f'<ul>{notes}</ul>'}</div>"
        )

    def to_dataframe(self) -> "pd.DataFrame":
        """One column a parameter, indexed by chain and draw."""
        return interchange.to_dataframe(self)

    def to_arviz(self) -> Any:
        """An `InferenceData` with ArviZ 0.x, and a `DataTree` with 1.x."""
        return interchange.to_arviz(self)

    @classmethod
    def from_arviz(cls, data: Any) -> "Run":
        """A run from PyMC, Stan, NumPyro or emcee, by way of ArviZ, with its divergences."""
        return cls(*interchange.from_arviz(data))

    @classmethod
    def from_draws(cls, array: Any, names: Sequence[str] | None = None) -> "Run":
        """A run from `(chain, draw, dim)`, or from one chain as `(draw, dim)` or `(draw,)`.

        Examples
        --------
        >>> Run.from_draws(np.random.default_rng(1).normal(size=(4, 500, 2)), ["a", "b"])
        <Run of imported draws: 4 × 500 draws of a, b; findings: none>
        """
        return cls(*interchange.from_draws(array, names))

    def plot_trace(self, names: Any = None, **options: Any) -> "Figure":
        """Each parameter against the draw. Options: `warmup=True`, `ax=`, `label=`."""
        from mcmc_widgets.view.plots import plot_trace

        return plot_trace(self, names, **options)

    def plot_posterior(self, names: Any = None, **options: Any) -> "Figure":
        """Densities and pairs, over the exact answer where known. Options: `ax=`, `label=`."""
        from mcmc_widgets.view.plots import plot_posterior

        return plot_posterior(self, names, **options)

    def plot_autocorrelation(self, names: Any = None, **options: Any) -> "Figure":
        """Autocorrelation against lag. Options: `max_lag=`, `ax=`, `label=`."""
        from mcmc_widgets.view.plots import plot_autocorrelation

        return plot_autocorrelation(self, names, **options)

    def explore(self, **options: Any) -> "Explorer":
        """Replay this run in the widget. Options: `axes=`, `speed=`, `autoplay=`."""
        from mcmc_widgets.widgets.explorer import replay

        return replay(self, **options)

    def animate(self, path: str | Path, **options: Any) -> Path:
        """Write a `.gif`, `.mp4` or `.html`. Options are `axes=` and `Explorer.animate`'s."""
        from mcmc_widgets.view.export import animate_run

        return animate_run(self, path, **options)
