"""What the adapters share: a library's function as a target that is checked before each run."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from mcmc_widgets.base.arguments import suggestion
from mcmc_widgets.base.arrays import PointLike, Vector
from mcmc_widgets.model.adapters.compiled.audit import AuditedFunction
from mcmc_widgets.model.adapters.compiled.batches import Batches
from mcmc_widgets.model.adapters.compiled.compilation import Compilation
from mcmc_widgets.model.adapters.compiled.library import LibraryFunction
from mcmc_widgets.model.adapters.compiled.precision import require_precision
from mcmc_widgets.model.calling.functions import AdaptedFunction, Functions
from mcmc_widgets.model.calling.gradient_faults import WrongGradient, gradient_faults
from mcmc_widgets.model.calling.guarded import GuardedModel
from mcmc_widgets.model.calling.messages import calls_of
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.model.space import Constraints, Space, space_of
from mcmc_widgets.model.target import TargetOptions


@dataclass
class Source:
    """What a target is made from, and the compilation that its latest run used."""

    space: Space
    latest: Compilation


@dataclass(frozen=True, kw_only=True)
class AuditedFunctions(Functions):
    """Functions that are compiled again if they have changed, and checked, for each new run."""

    source: Source

    @classmethod
    def of(cls, source: Source, start: Vector) -> "AuditedFunctions":
        audited = AuditedFunction(source.latest, source.space, start)
        batch = Batches(source.latest.function, audited.value)
        return cls(
            audited.value, fused=audited.fused, gradient_is_tested=True, batch=batch, source=source
        )

    def renewed(self, start: Vector) -> "AuditedFunctions":
        space, latest = self.source.space, self.source.latest
        function = latest.function
        outdated = latest.is_outdated()
        # This refuses a start that is outside the bounds, or that the function itself fails at.
        direct = _Trial([function]) if outdated else _Direct(function)
        GuardedModel(Functions(direct.value), space, start)
        if outdated or not latest.is_right_at(start):
            latest = self.source.latest = Compilation(function, space, start, latest.doubted)
        function.begin_run(start)
        fused = latest.evaluators.fused
        require_precision(fused, space, start)
        target = GuardedModel(Functions(latest.evaluators.value, fused=fused), space, start)
        if faults := gradient_faults(target):
            require_precision(fused, space, start, reach=math.inf)
            advice = f"That gradient is from autodiff. {function.gradient_advice}"
            raise WrongGradient("\n".join([*faults, advice]))
        return self.of(self.source, start)


def autodiff_model(
    precisions: Sequence[LibraryFunction],
    start: PointLike,
    *,
    names: Iterable[str] | None = None,
    space: Space | None = None,
    grad: None = None,
    fit: Fit | None = None,
    **constraints: Unpack[Constraints],
) -> GuardedModel:
    """Make a model from the first of `precisions` that runs at the start."""
    for name in constraints.keys() - Constraints.__annotations__.keys():
        hint = suggestion(name, [*TargetOptions.__annotations__])
        raise TypeError(f"{name!r} is not a keyword of Target. {hint}")
    if grad is not None:
        raise TypeError("The library's autodiff gives the gradient: leave grad out.")
    space = space or space_of(start, names, **constraints)
    trial = _Trial(precisions)
    x = GuardedModel(Functions(trial.value), space, start).start
    source = Source(space, Compilation(trial.function, space, x))
    target = GuardedModel(AuditedFunctions.of(source, x), space, x, fit=fit)
    with np.errstate(all="ignore"):
        target.value_and_grad(x)
    return target


class _Direct(AdaptedFunction):
    """A function with no compiler in between, for a target to say what is wrong with a start."""

    def __init__(self, function: LibraryFunction) -> None:
        self.function = function

    def value(self, x: Vector) -> object:
        return self.function.eager().value(x)


class _Trial(_Direct):
    """The first call of a function, which settles its precision."""

    def __init__(self, precisions: Sequence[LibraryFunction]) -> None:
        super().__init__(precisions[0])
        self._precisions = precisions

    def value(self, x: Vector) -> object:
        progress = {}
        for function in self._precisions:
            try:
                function.try_at(x)
            except Exception as error:
                progress[function] = [call.tb_lasti for call in calls_of(error)]
            else:
                self.function = function
                return super().value(x)
        # The wrong precision fails early, so the call that got furthest met the real fault. It is
        # made again, as an error that was kept would keep its tensors in the way of the next try.
        self.function = max(progress, key=progress.__getitem__)
        self.function.try_at(x)
        return super().value(x)
