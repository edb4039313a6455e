"""Show code: the program that repeats a chain, and the source of its sampler."""

import inspect
import numbers
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mcmc_widgets.engine.bound_sampler import BUILT_IN, BoundSampler
from mcmc_widgets.engine.live.adjustable_run import AdjustableRun
from mcmc_widgets.engine.live.live_run import TUNING_STEPS, LiveRun
from mcmc_widgets.engine.pairing import MOVES
from mcmc_widgets.widgets.presets import NormalProposal

IMPORTS = "import mcmc_widgets as mw\nfrom mcmc_widgets import samplers, targets\n"
MAX_WRITTEN_OUT = 10
"""Show code omits the target's default start if it has more parameters than this."""


def reproduction(live: LiveRun, axes: Sequence[int], burn_in: int) -> str:
    """Write the first call, and then every entry of the settings log up to the cursor."""
    sampler, (source, is_own) = live.sampler, _target_of(live)
    lines = ["# `target` is your own model."] if is_own else []
    starts = live.starts[0] if (live.starts == live.starts[0]).all() else live.starts
    arguments: dict[str, Any] = {"start": starts, "seed": live.seed}
    usual = (live.models[0] if isinstance(live, AdjustableRun) else live).target.usual_start
    if usual is not None and usual.size > MAX_WRITTEN_OUT and np.array_equal(starts, usual):
        del arguments["start"]
    if sampler.target_accept:
        arguments["target_accept"] = sampler.target_accept
    if not sampler.reparameterize:
        arguments["reparameterize"] = False
    if live.trace.chains > 1:
        arguments["chains"] = live.trace.chains
    if list(axes) != list(range(min(len(live.trace.names), 2))):
        arguments["axes"] = [live.trace.names[axis] for axis in axes]
    for name, value in live.first_setup.settings.items():
        setting = sampler.signature.get(name)
        if setting is None or name == "step_size" or value is not setting.default:
            arguments[name] = value
    function = f"samplers.{sampler.name}" if sampler.sampler in BUILT_IN.values() else sampler.name
    # A target that has its own moves uses them when no sampler is named.
    opening = source if sampler.sampler in MOVES.values() else f"{source}, {function}"
    lines.append(f"explorer = mw.explore(\n    {opening},\n    {_keywords(arguments)},\n)")
    step = 0
    for change in live.log:
        if change.step > live.cursor:
            break
        lines += _move(step, change.step)
        if change.settings is None:
            lines.append("explorer.tune()")
        else:
            lines.append(f"explorer.set({_keywords(change.settings)})")
        step = change.step + TUNING_STEPS * (change.settings is None)
    lines += _move(step, live.cursor)
    lines += [f"explorer.burn_in = {burn_in}"] * bool(burn_in)
    imports = "from scipy import stats\n\n" * any(map(_scipy_call, arguments.values())) + IMPORTS
    return "\n".join([imports, *lines, "explorer"])


def sampler_source(sampler: BoundSampler) -> str:
    try:
        return inspect.getsource(inspect.unwrap(sampler.sampler))
    except (OSError, TypeError):
        return f"# The source of {sampler.name} is not available."


def _target_of(live: LiveRun) -> tuple[str, bool]:
    """Return code for the target at step 0, and whether it uses the user's own `target`."""
    if not isinstance(live, AdjustableRun):
        return live.target.source or "target", not live.target.source
    first = live.models[0].target
    if first.source and live.model is live.models[0]:
        return first.source, False
    return f"{first.recipe or 'target'}.at({_keywords(first.values)})", not first.recipe


def _move(step: int, to: int) -> list[str]:
    if to == step:
        return []
    return [f"explorer.advance({to - step})" if to > step else f"explorer.seek({to})"]


def _scipy_call(value: Any) -> str:
    """Return the call that makes a one-dimensional SciPy distribution, or "" for anything else."""
    if isinstance(value, NormalProposal):
        return f"stats.norm({value.mean}, {value.sd})"
    family = getattr(value, "dist", None)
    name = getattr(family, "name", "")
    if not name or type(getattr(sys.modules.get("scipy.stats"), name, None)) is not type(family):
        return ""
    given = [repr(np.asarray(each).tolist()) for each in value.args]
    return f"stats.{name}({', '.join(filter(None, [*given, _keywords(value.kwds)]))})"


def _keywords(values: Mapping[str, Any]) -> str:
    """Write keyword arguments as code. A function or other object is written as its name."""

    def text(name: str, value: Any) -> str:
        plain = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        if isinstance(plain, list | tuple) and any(map(callable, plain)):
            return name
        if isinstance(plain, numbers.Real | str | list | tuple | None):
            return repr(plain)
        own = getattr(value, "__name__", "")
        return _scipy_call(value) or (own if own.isidentifier() else name)

    return ", ".join(f"{name}={text(name, value)}" for name, value in values.items())
