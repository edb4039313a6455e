"""Compare a gradient with finite differences."""

from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.checks.report import Report
from mcmc_widgets.model.calling.gradient_faults import POINTS, WrongGradient, gradient_faults
from mcmc_widgets.model.coerce import TargetLike, as_model
from mcmc_widgets.model.model import Model

SUBJECT = "The gradient"


def check_gradient(target: TargetLike) -> Report:
    """Check a target's gradient at points scattered around its start.

    A component is wrong if it disagrees at every step size, at two points or more. `sample` and
    the widgets run this by themselves, on a `grad=` and on a gradient from autodiff alike.

    Examples
    --------
    >>> print(check_gradient(mw.Target(lambda x: -x @ x / 2, [0, 0], grad=lambda x: x * [-1, 1])))
    The gradient failed:
    - Component 1 (x[1]) is wrong: ... Is its sign flipped?
    """
    try:
        return _check(as_model(target))
    except WrongGradient as error:  # An adapter checks its own gradient whenever it is used.
        return Report(SUBJECT, "", tuple(str(error).splitlines()))


def require_right_gradient(target: Model) -> None:
    if not target.gradient_is_tested and not (report := _check(target.fork())):
        raise TargetError(str(report))


def _check(target: Model) -> Report:
    if not target.has_gradient:
        return Report(SUBJECT, "none was given, so finite differences are used")
    try:
        faults = gradient_faults(target)
    except TargetError as error:
        if error.__cause__ is not None:
            raise
        faults = [str(error)]
    return Report(SUBJECT, f"it matches finite differences at {POINTS} points", tuple(faults))
