"""`Run`: the draws of a sampler, with their summaries, findings, plots and exports."""

import dataclasses
import html
from collections.abc import Callable, Sequence
from functools import cached_property, partial, reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, Unpack

from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import as_count
from mcmc_widgets.base.arrays import Array, AxesChoice, Indices, Vector
from mcmc_widgets.base.names import by_name
from mcmc_widgets.diagnostics.diagnose import can_place_modes, diagnose
from mcmc_widgets.diagnostics.finding import Finding
from mcmc_widgets.diagnostics.focus import blamed_first
from mcmc_widgets.diagnostics.remarks import remarks
from mcmc_widgets.engine.closing import closing_pass
from mcmc_widgets.engine.live.recording import Recording
from mcmc_widgets.model.coerce import TargetLike
from mcmc_widgets.trace.chains import as_chains, chain_summary, select
from mcmc_widgets.trace.derived.derive import Quantity
from mcmc_widgets.trace.info import if_picklable
from mcmc_widgets.trace.interchange import arrays, arviz, emcee
from mcmc_widgets.trace.interchange.stan import StanPaths, from_stan
from mcmc_widgets.trace.kinds import kind_of
from mcmc_widgets.trace.matching import with_target
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.summary import comparison, rounded, summary
from mcmc_widgets.trace.trace import Trace

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from mcmc_widgets.view.export import ReplayOptions
    from mcmc_widgets.view.options import ViewKeywords
    from mcmc_widgets.view.static.plots import AxesLike
    from mcmc_widgets.widgets.replay import Replay

MAX_TABLE_ROWS = 24

Change: TypeAlias = Callable[[Trace, int], tuple[Trace, int]]
"""A function from a trace and the step after which its draws begin, to another such pair."""


class Origin(NamedTuple):
    """What `extend` needs: the trace that `sample` made, and what has been done to it since."""

    trace: Trace | None
    changes: tuple[Change, ...] = ()


class Diverged(NamedTuple):
    """The chain of each divergence, the draw that it led to, and the values where it happened."""

    chain: Indices
    draw: Indices
    position: Array


class Run:
    """The draws of one or more chains.

    Attributes
    ----------
    draws
        `(chain, draw, dim)`, in the user's coordinates. A rejection repeats the point. They are
        always equally weighted, and an ensemble has a chain for each walker.
    names
        One for each parameter.

    Examples
    --------
    >>> run = mw.sample(targets.normal_mean(), seed=1, progress=False)
    >>> run["mu"].shape, run.diagnose()
    ((4, 1000), [])
    """

    def __init__(self, trace: Trace, start: int = 0) -> None:
        self._analysis = kind_of(trace).analysis(trace, start)
        self._trace, self._start, self._kind = trace, start, self._analysis.kind
        self._origin = Origin(trace if trace.info.paused else None)

    def __reduce__(self) -> tuple[object, ...]:
        """Keep the findings, since a model that cannot be pickled is left out of the trace."""
        origin = self._origin if if_picklable(self._origin.changes) is not None else Origin(None)
        kept = {"_findings": self._findings, "_remarks": self._remarks, "_origin": origin}
        return Run, (self._trace, self._start), kept

    def __copy__(self) -> "Run":
        twin = object.__new__(Run)
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: object) -> "Run":
        twin = Run(self._trace.copy(), self._start)
        twin._origin, twin._findings = self._origin, self._findings
        return twin

    @cached_property
    def draws(self) -> Array:
        # A widget keeps spins as bytes, in which a user's sums and products would overflow.
        return self._kind.select(self._trace, self._start, "values").astype(float, copy=False)

    @property
    def names(self) -> list[str]:
        return self._trace.names

    @property
    def seed(self) -> int | None:
        """The seed that repeats this run, also when none was given."""
        return self._trace.info.seed

    @property
    def sampler(self) -> str:
        """The name of the sampler that made the draws."""
        return self._trace.info.sampler

    @property
    def acceptance_rate(self) -> float:
        """The share of steps that were accepted, over all chains."""
        return self._analysis.acceptance_rate

    @cached_property
    def weighted(self) -> tuple[Array, Vector] | None:
        """The weighted `(points, log_weights)` behind `draws`, or None if there are no weights.

        All the chains' points are rows of one array, and the weights add up to 1.
        """
        return self._kind.weighted(self._trace, self._start)

    @property
    def log_evidence(self) -> float | None:
        """The log of the integral of `exp(log_density)`, or None if the sampler gives none.

        A run that starts from `sample_prior` takes the prior as normalised, whatever its constant.
        """
        known = self._kind.log_evidence(self._analysis)
        return None if known is None else known[0]

    @property
    def log_evidence_error(self) -> float | None:
        """The standard error of `log_evidence`."""
        known = self._kind.log_evidence(self._analysis)
        return None if known is None else known[1]

    @property
    def divergences(self) -> int:
        """The number of divergent trajectories among the draws that `summary` uses."""
        return len(self._analysis.divergences.step)

    @property
    def diverged(self) -> Diverged:
        """The chain, the draw and the position of each divergence."""
        chain, step, values = self._analysis.divergences
        return Diverged(chain, step - self._start - 1, values)

    @property
    def evaluations(self) -> int:
        """Calls of the density plus calls of the gradient by the chains, warm-up included.

        It leaves out `survey_evaluations`, and a few dozen calls that check the model.
        """
        return self.density_evaluations + self.gradient_evaluations

    @property
    def density_evaluations(self) -> int:
        """The chains' calls of the density, including those for finite differences."""
        return round(float(self._trace.cost(self._trace.steps)[0]))

    @property
    def gradient_evaluations(self) -> int:
        return round(float(self._trace.cost(self._trace.steps)[1]))

    @property
    def survey_evaluations(self) -> int:
        """Calls of the density and its gradient outside the chains, such as to look for modes."""
        return self._trace.info.survey.evaluations

    def __getitem__(self, name: str) -> Array:
        """Return `(chain, draw)` for a parameter. An array's entries are on further axes."""
        return by_name(self.draws, self.names, name, self._trace.info.space.variables)

    def discard(self, n: int) -> "Run":
        """Return the same run without its first `n` draws: burn-in, chosen after looking."""
        n = as_count("n", n, 0)
        if n and n >= self.draws.shape[1]:
            raise ValueError(f"Cannot discard n={n} of {self.draws.shape[1]} draws: none is left.")
        return self._then(partial(_discarded, n))

    def extend(self, draws: int) -> "Run":
        """Return a run with `draws` more a chain, as if `sample` had been asked for them all.

        Examples
        --------
        >>> run = mw.sample(targets.normal_mean(), seed=1, progress=False)
        >>> run.extend(500).draws.shape
        (4, 1500, 1)
        """
        draws, (original, changes) = as_count("draws", draws, 1), self._origin
        if original is None or original.info.paused is None:
            raise TypeError(
                "This run cannot be extended. Only a run that sample made can be: not an import, "
                "and not a widget's run, for which you call advance. A pickle also loses any "
                "lambda or local function, so define your functions with def, at the top level."
            )
        for change in changes:
            if isinstance(change, Quantity):
                change.require_unchanged()
        longer: Run = original.info.paused.extend(original, draws)
        return reduce(Run._then, changes, longer)

    def derive(self, **functions: Callable[..., ArrayLike]) -> "Run":
        """Return the same run with more columns. Each function takes parameters by name.

        A function is called now, on one draw at a time. It may use columns derived before it.

        Examples
        --------
        >>> run = Run.from_draws([[1.0, 2.0], [3.0, 5.0], [4.0, 8.0]], ["a", "b"])
        >>> run.derive(gap=lambda a, b: b - a)["gap"]
        array([[1., 2., 4.]])
        """
        run = self
        for name, function in functions.items():
            run = run._then(Quantity(name, function, run._trace))
        return run

    def select(self, chains: int | Sequence[int]) -> "Run":
        """Return the same run with only these chains, which are numbered from 0 again."""
        return self._then(partial(_selected, as_chains(chains, self._trace.chains)))

    def _then(self, change: Change) -> "Run":
        """Apply a change, and record it so that `extend` can apply it to the longer run."""
        original, changes = self._origin
        run = Run(*change(self._trace, self._start))
        run._origin = Origin(original, (*changes, change) if original else ())
        if not can_place_modes(run._analysis):
            run._findings = diagnose(run._analysis, self._findings)
        return run

    def summary(
        self, names: str | Sequence[str] | None = None, *, hdi: float | None = None
    ) -> "pd.DataFrame":
        """Tabulate each parameter's mean, sd, quantiles, Monte Carlo error, ESS and R-hat.

        `hdi=0.94` adds `hdi_low` and `hdi_high`: the narrowest interval with that share.
        """
        return summary(self._analysis, names, hdi=hdi)

    def compare(self, other: "Run") -> "pd.DataFrame":
        """Compare this run with another, in a row for each column that they share.

        The columns are `mean`, `mean_other`, `shift`, `ess_bulk` and `ess_bulk_other`. `shift` is
        the other's mean minus this one's, divided by their combined Monte Carlo standard error.
        For two good runs of one posterior, it is seldom beyond 3.

        Examples
        --------
        >>> runs = [mw.sample(targets.normal_mean(), seed=s, progress=False) for s in (1, 2)]
        >>> bool(abs(runs[0].compare(runs[1])["shift"]["mu"]) < 4)
        True
        """
        if not isinstance(other, Run):
            raise TypeError(f"compare takes another Run, not {type(other).__name__}.")
        return comparison(self._analysis, other._analysis)

    def chain_summary(self) -> "pd.DataFrame":
        """Tabulate `divergences`, `acceptance_rate`, `step_size`, `depth` and `bfmi` by chain."""
        return chain_summary(self._analysis)

    @property
    def remarks(self) -> list[Finding]:
        """Useful facts about the run that are no reason to doubt its draws."""
        return list(self._remarks)

    @cached_property
    def _remarks(self) -> list[Finding]:
        return remarks(self._analysis)

    def diagnose(self) -> list[Finding]:
        """List what is wrong with this run, the gravest first. The list is empty if nothing is."""
        return list(self._findings)

    @cached_property
    def _findings(self) -> list[Finding]:
        return diagnose(self._analysis)

    def __repr__(self) -> str:
        chains, draws, _ = self.draws.shape
        names = ", ".join(self.names if len(self.names) <= 6 else [*self.names[:5], "..."])
        codes = ", ".join(finding.code for finding in self._findings) or "none"
        size = f"{chains} × {draws:,} draws"
        return f"<Run of {self.sampler}: {size} of {names}; findings: {codes}>"

    def _repr_html_(self) -> str:
        # `tex2jax_ignore` and its successor keep a name with dollar signs from being typeset.
        table, left_out = self.summary(), len(self.names) - MAX_TABLE_ROWS
        if self._findings or left_out > 0:
            table = table.iloc[blamed_first(self._analysis, self._findings)[:MAX_TABLE_ROWS]]
        shown = rounded(table).to_html(border=0)
        if left_out > 0:
            shown += f"<p>These are the worst. <code>summary()</code> has {left_out:,} more.</p>"
        notes = "".join(f"<li>{html.escape(str(finding))}</li>" for finding in self._findings)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(repr(self)[1:-1])}</p>'
            f"{shown}{notes and f'<ul>{notes}</ul>'}</div>"
        )

    def to_dataframe(self) -> "pd.DataFrame":
        """Return the draws with a column for each parameter, indexed by chain and draw."""
        return arrays.to_dataframe(self._analysis)

    def to_arviz(self, *, pointwise: bool | None = None) -> Any:
        """Convert the run to an `InferenceData` with ArviZ 0.x, or a `DataTree` with 1.x.

        For a target from `from_data` it also has the data, each row's log-likelihood at each draw
        and, with `simulate`, predictive draws. By default the last two are thinned to fit in
        400 MB; `pointwise=True` makes all of them, and `False` none.
        """
        return arviz.to_arviz(self._analysis, pointwise)

    @classmethod
    def from_arviz(cls, data: object, target: TargetLike | None = None) -> "Run":
        """Import a run from PyMC, Stan, NumPyro or emcee through ArviZ, with its divergences.

        With the `target` that the draws are of, which may be a PyMC model, `explore` can follow a
        trajectory from any divergence, and draws the target's own contours where they are known.
        """
        return cls(_surveyed(arviz.from_arviz(data), target))

    @classmethod
    def from_stan(cls, paths: StanPaths, target: TargetLike | None = None) -> "Run":
        """Read CmdStan's CSV files, given as a path, a list of paths or a pattern."""
        return cls(_surveyed(from_stan(paths), target))

    @classmethod
    def from_emcee(cls, sampler: object, names: Sequence[str] | None = None) -> "Run":
        """Import a run from emcee's `EnsembleSampler`, with a chain for each walker."""
        return cls(emcee.from_emcee(sampler, names))

    @classmethod
    def from_draws(cls, array: ArrayLike, names: Sequence[str] | None = None) -> "Run":
        """Make a run from `(chain, draw, dim)`, or from one chain as `(draw, dim)` or `(draw,)`.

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
        """Plot each parameter against the draw. With `warmup`, include the warm-up steps."""
        from mcmc_widgets.view.static.plots import plot_trace

        return plot_trace(self._analysis, self._start, names, warmup=warmup, ax=ax, label=label)

    def plot_posterior(
        self,
        names: str | Sequence[str] | None = None,
        *,
        prior: bool = True,
        ax: "AxesLike | None" = None,
        label: str | None = None,
    ) -> "Figure":
        """Plot densities and pairs of parameters, with the exact answer if it is known."""
        from mcmc_widgets.view.static.plots import plot_posterior

        return plot_posterior(self._analysis, names, prior=prior, ax=ax, label=label)

    def plot_autocorrelation(
        self,
        names: str | Sequence[str] | None = None,
        *,
        max_lag: int = 100,
        ax: "AxesLike | None" = None,
        label: str | None = None,
    ) -> "Figure":
        """Plot each parameter's autocorrelation against the lag."""
        from mcmc_widgets.view.static.plots import plot_autocorrelation

        return plot_autocorrelation(self._analysis, names, max_lag=max_lag, ax=ax, label=label)

    def plot_fit(self, *, ax: "AxesLike | None" = None, label: str | None = None) -> "Figure":
        """Plot the data, the model's median curve, and a band that holds 90% of the curves."""
        from mcmc_widgets.view.static.plot_fit import plot_fit

        return plot_fit(self._analysis, ax=ax, label=label)

    def explore(
        self,
        *,
        axes: AxesChoice | None = None,
        charts: str | Sequence[str] | None = None,
        speed: float | None = None,
        autoplay: bool = False,
        **view: "Unpack[ViewKeywords]",
    ) -> "Replay":
        """Replay this run in the widget. The keywords are those of `explore`.

        It opens at the last draw, unless it is to play, and without `axes`, on the parameters and
        the scales that show the gravest finding. `axes` may also name "log_density" or "energy".
        """
        from mcmc_widgets.widgets.replay import Replay

        return Replay(
            self,
            self._recording(),
            axes=axes,
            charts=charts,
            speed=speed,
            autoplay=autoplay,
            view=view,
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
        from mcmc_widgets.view.export import animate, split
        from mcmc_widgets.view.replay.animation import ReplayAnimation

        recording = self._recording()
        view, export = split(options)
        animation = ReplayAnimation(recording, axes, charts, view)
        animation.open_on(self._analysis, self._findings, axes=axes is None, charts=charts is None)
        return animate(animation, recording.trace.steps, path, **export)

    def _recording(self) -> Recording:
        if self._trace.steps <= self._start:
            raise ValueError("This run has no draws yet.")
        return Recording(self._trace.after(self._start))


def analysis_of(run: Run) -> Analysis:
    """Return the trace and the statistics behind a run, for the package itself and its tests."""
    return run._analysis


def _discarded(draws: int, trace: Trace, start: int) -> tuple[Trace, int]:
    return trace, kind_of(trace).step_of(trace, start, draws)


def _selected(chains: list[int], trace: Trace, start: int) -> tuple[Trace, int]:
    return select(trace, chains), start


def _surveyed(trace: Trace, target: TargetLike | None) -> Trace:
    """Join imported draws to their target, if there is one, and compare them with its survey."""
    if target is not None:
        trace = with_target(trace, target)
        survey = closing_pass(kind_of(trace).analysis(trace, 0))
        trace.info = dataclasses.replace(trace.info, survey=survey)
    return trace
