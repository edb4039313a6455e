"""`Run`: draws, and what to make of them."""

import html
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import as_count
from mcmc_widgets.base.arrays import Array, AxesChoice
from mcmc_widgets.base.names import by_name
from mcmc_widgets.engine.live.recording import Recording
from mcmc_widgets.results.diagnostics.finding import Finding
from mcmc_widgets.results.interchange import arrays, arviz
from mcmc_widgets.results.kinds import kind_of
from mcmc_widgets.results.summary import rounded, summarise
from mcmc_widgets.results.trace import Trace

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from mcmc_widgets.view.export import ReplayOptions
    from mcmc_widgets.view.options import ViewKeywords
    from mcmc_widgets.view.plots import AxesLike
    from mcmc_widgets.widgets.explorer import Explorer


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

    def __init__(self, trace: Trace, start: int = 0) -> None:
        self.trace, self.start = trace, start
        """Its draws are among the steps of `trace` after `start`."""
        self.kind = kind_of(trace)
        self.evidence = self.kind.evidence(trace, start)
        """What statistics are about: the draws since the last change of settings."""

    @cached_property
    def draws(self) -> Array:
        return self.kind.select(self.trace, self.start, "values")

    @property
    def names(self) -> list[str]:
        return self.trace.names

    @property
    def seed(self) -> int | None:
        """The seed that repeats this run, also when none was given."""
        return self.trace.info.seed

    @property
    def sampler(self) -> str:
        """The name of the sampler that made the draws."""
        return self.trace.info.sampler

    @property
    def acceptance_rate(self) -> float:
        """The share of steps that were accepted, over all chains."""
        return self.evidence.acceptance_rate

    @property
    def divergences(self) -> int:
        """How many trajectories diverged on the way to the draws that `summary` uses."""
        return len(self.evidence.divergences.step)

    @property
    def evaluations(self) -> int:
        """Calls of the density plus calls of the gradient by the chains, warm-up included."""
        return self.density_evaluations + self.gradient_evaluations

    @property
    def density_evaluations(self) -> int:
        """Finite differences count here, as the calls of the density that they are."""
        return round(float(self.trace.cost(self.trace.steps)[0]))

    @property
    def gradient_evaluations(self) -> int:
        return round(float(self.trace.cost(self.trace.steps)[1]))

    def __getitem__(self, name: str) -> Array:
        """`(chain, draw)` for a parameter. `"theta"` gathers `theta[0]`, ... on further axes."""
        return by_name(self.draws, self.names, name)

    def discard(self, n: int) -> "Run":
        """The same run without its first `n` draws: burn-in, chosen after looking."""
        n = as_count("n", n, 0)
        if n and n >= self.draws.shape[1]:
            raise ValueError(f"Cannot discard n={n} of {self.draws.shape[1]} draws: none is left.")
        return Run(self.trace, self.kind.step_of(self.trace, self.start, n))

    def summary(self) -> "pd.DataFrame":
        """Each parameter's mean, sd, quantiles, Monte Carlo error, ESS and R-hat, unrounded."""
        return summarise(self.evidence)

    def diagnose(self) -> list[Finding]:
        """What is wrong with this run, each with a `code` and a `message`. Empty if nothing is."""
        return list(self._findings)

    @cached_property
    def _findings(self) -> list[Finding]:
        return self.kind.diagnose(self.evidence)

    def __repr__(self) -> str:
        chains, draws, _ = self.draws.shape
        names = ", ".join(self.names if len(self.names) <= 6 else [*self.names[:5], "..."])
        codes = ", ".join(finding.code for finding in self._findings) or "none"
        size = f"{chains} × {draws:,} draws"
        return f"<Run of {self.sampler}: {size} of {names}; findings: {codes}>"

    def _repr_html_(self) -> str:
        # `tex2jax_ignore` and its successor keep a name with dollar signs from being typeset.
        table = rounded(self.summary()).to_html(max_rows=24, border=0)
        notes = "".join(f"<li>{html.escape(str(finding))}</li>" for finding in self._findings)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(repr(self)[1:-1])}</p>'
            f"{table}{notes and f'<ul>{notes}</ul>'}</div>"
        )

    def to_dataframe(self) -> "pd.DataFrame":
        """One column a parameter, indexed by chain and draw."""
        return arrays.to_dataframe(self.evidence)

    def to_arviz(self) -> Any:
        """An `InferenceData` with ArviZ 0.x, and a `DataTree` with 1.x."""
        return arviz.to_arviz(self.evidence)

    @classmethod
    def from_arviz(cls, data: object) -> "Run":
        """A run from PyMC, Stan, NumPyro or emcee, by way of ArviZ, with its divergences."""
        return cls(arviz.from_arviz(data))

    @classmethod
    def from_draws(cls, array: ArrayLike, names: Sequence[str] | None = None) -> "Run":
        """A run from `(chain, draw, dim)`, or from one chain as `(draw, dim)` or `(draw,)`.

        Examples
        --------
        >>> Run.from_draws(np.random.default_rng(1).normal(size=(4, 500, 2)), ["a", "b"])
        <Run of imported draws: 4 × 500 draws of a, b; findings: none>
        """
        return cls(arrays.from_draws(array, names))

    def plot_trace(
        self,
        names: str | Sequence[str] | None = None,
        *,
        warmup: bool = False,
        ax: "AxesLike | None" = None,
        label: str | None = None,
    ) -> "Figure":
        """Each parameter against the draw, and with `warmup`, the steps before."""
        from mcmc_widgets.view.plots import plot_trace

        return plot_trace(self.trace, self.start, names, warmup=warmup, ax=ax, label=label)

    def plot_posterior(
        self,
        names: str | Sequence[str] | None = None,
        *,
        prior: bool = True,
        ax: "AxesLike | None" = None,
        label: str | None = None,
    ) -> "Figure":
        """Densities and pairs, over the exact answer where it is known."""
        from mcmc_widgets.view.plots import plot_posterior

        return plot_posterior(self.evidence, names, prior=prior, ax=ax, label=label)

    def plot_autocorrelation(
        self,
        names: str | Sequence[str] | None = None,
        *,
        max_lag: int = 100,
        ax: "AxesLike | None" = None,
        label: str | None = None,
    ) -> "Figure":
        """Autocorrelation against lag."""
        from mcmc_widgets.view.plots import plot_autocorrelation

        return plot_autocorrelation(self.evidence, names, max_lag=max_lag, ax=ax, label=label)

    def explore(
        self,
        *,
        axes: AxesChoice | None = None,
        charts: str | Sequence[str] | None = None,
        speed: float | None = None,
        autoplay: bool = False,
        **view: "Unpack[ViewKeywords]",
    ) -> "Explorer":
        """Replay this run in the widget. The keywords are those of `explore`."""
        from mcmc_widgets.widgets.explorer import Explorer

        return Explorer(
            self._recording(), axes=axes, charts=charts, speed=speed, autoplay=autoplay, view=view
        )

    def animate(
        self,
        path: str | Path,
        *,
        axes: AxesChoice | None = None,
        charts: str | Sequence[str] | None = None,
        **options: "Unpack[ReplayOptions]",
    ) -> Path:
        """Write a `.gif`, `.mp4` or `.html`. The keywords are those of `Explorer.animate`, and
        those of `explore` that say what is shown."""
        from mcmc_widgets.view.animation import Animation
        from mcmc_widgets.view.export import animate, split

        recording = self._recording()
        view, export = split(options)
        animation = Animation({"": recording}, axes, charts, view)
        return animate(animation, recording.trace.steps, path, **export)

    def _recording(self) -> Recording:
        if self.trace.steps <= self.start:
            raise ValueError("This run has no draws yet.")
        return Recording(self.trace.after(self.start))
