"""A sampler's settings, read from its signature."""

import inspect
import math
import numbers
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias, get_args

from mcmc_widgets.base.arguments import as_count, as_number, signature, suggestion
from mcmc_widgets.base.errors import SamplerError

# In `width=1` the 1 is a length, not a count, however it was typed.
LENGTH = re.compile(
    r"(^|_)(step|stepsize|width|scale|sd|std|sigma|var|variance|h|dt|eps|epsilon|delta|rate|lr"
    r"|radius|jump|spread|noise|temperature|tolerance|tau|s)(_size|$)"
)
GREEK = re.compile(r"(^|_)(alpha|beta|gamma|a)$")
# A name that begins or ends like these is a count, whatever else is in it.
COUNT = re.compile(r"^(n|num|number|max|min)_|^n[A-Z]|_(count|steps)$|^(batch|window|block)_size$")
# These stay below 1, even when they are called a rate.
SHARE = re.compile(r"cool|decay|anneal|shrink|accept")

SettingValues: TypeAlias = Mapping[str, Any]
"""A sampler's settings by name. Only the sampler knows their types."""


class Range(NamedTuple):
    """A slider's ends, for an `Annotated` hint. Values beyond `least` or `most` are refused."""

    low: float
    high: float
    least: float | None = None
    most: float = math.inf


NO_SLIDER = "no slider"
"""A mark for an `Annotated` hint, which says that the setting matters only at the start."""


class Setting(NamedTuple):
    """One keyword of a sampler."""

    default: object
    kind: type | None
    """`bool`, `int` or `float` for a setting that can have a control."""
    range: Range | None = None
    slider: bool = True
    is_share: bool = False
    """Whether it looks like a probability or a correlation, which stay below 1."""


class Settings(dict[str, Setting]):
    """The keywords of `function`, after `target`, `x` and `rng`."""

    def __init__(self, function: Callable[..., object]) -> None:
        self.owner = getattr(function, "__name__", type(function).__name__)
        parameters = list(signature(function).parameters.values())
        try:
            signature(function).bind_partial(None, None, None)
        except TypeError:
            raise SamplerError(
                f"{self.owner} must take (target, x, rng), and then any settings, and yield one "
                "position at each step."
            ) from None
        self.open_ended = any(each.kind == each.VAR_KEYWORD for each in parameters)
        self.has_memory = any(each.name == "state" for each in parameters)
        for each in parameters[3:]:
            if each.name != "state" and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL):
                self[each.name] = _read(each, function)

    def check(self, given: SettingValues, also: tuple[str, ...] = ()) -> dict[str, object]:
        """Validate and convert the `given` settings. `also` adds names to suggest for a typo."""
        for name in given:
            if name not in self and not self.open_ended:
                hint = suggestion(name, [*self, *also])
                raise TypeError(f"{name!r} is not a setting of {self.owner}. {hint}")
        return {name: self._clean(name, value) for name, value in given.items()}

    def _clean(self, name: str, value: object) -> object:
        setting = self.get(name)
        if setting is None or setting.kind in (None, bool):
            return value
        if setting.range is None and not isinstance(value, numbers.Real | str | None):
            return value  # Such as a step size for each parameter.
        if setting.range is None and setting.kind is int:
            return value if isinstance(value, numbers.Integral) else as_number(name, value)
        least = setting.range and setting.range.least
        if setting.range and isinstance(value, numbers.Real) and float(value) > setting.range.most:
            raise ValueError(f"{name}={value:,} is past the limit of {setting.range.most:,g}.")
        if setting.kind is int:
            return as_count(name, value, 1 if least is None else int(least))
        positive = least is None and (name == "step_size" or setting.range is not None)
        number = as_number(name, value, positive=positive)
        if least is not None and number < least:
            raise ValueError(f"{name} must be {least:g} or more, not {value!r}.")
        return number


def _annotation(parameter: inspect.Parameter, function: Callable[..., object]) -> object:
    """Return a parameter's annotation. One given as text is evaluated, or ignored if that fails."""
    if not isinstance(parameter.annotation, str):
        return parameter.annotation
    names = getattr(inspect.unwrap(function), "__globals__", {})
    try:
        return eval(parameter.annotation, dict(names))
    except (NameError, AttributeError, SyntaxError):
        return inspect.Parameter.empty


def _read(parameter: inspect.Parameter, function: Callable[..., object]) -> Setting:
    annotation = _annotation(parameter, function)
    hint, *extras = get_args(annotation) if hasattr(annotation, "__metadata__") else (annotation,)
    default = parameter.default
    kind: type | None = None
    if isinstance(default, bool):
        kind = bool
    elif isinstance(default, numbers.Real):
        name = parameter.name
        length = hint is float or (
            (LENGTH.search(name) or GREEK.search(name)) and not COUNT.search(name)
        )
        counts = isinstance(default, numbers.Integral) and (hint is int or not length)
        kind = int if counts else float
    limits = next((extra for extra in extras if isinstance(extra, Range)), None)
    may_grow = LENGTH.search(parameter.name) and not SHARE.search(parameter.name)
    is_share = isinstance(default, float) and 0 < default < 1 and not may_grow
    return Setting(default, kind, limits, NO_SLIDER not in extras, is_share)
