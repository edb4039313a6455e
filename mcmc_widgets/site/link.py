"""Links to the gallery, such as `target=banana&sampler=hmc&step_size=0.1&seed=1`.

A link holds names and numbers only. It describes the set-up at step 0, and not the steps since.
"""

import ast
import contextlib
from typing import Any
from urllib.parse import parse_qsl, urlencode

import numpy as np

from mcmc_widgets.base.arguments import as_count, as_seed, suggestion
from mcmc_widgets.engine.bound_sampler import BUILT_IN, BoundSampler
from mcmc_widgets.engine.live.adjustable_run import live_run
from mcmc_widgets.engine.live.live_run import live_starts
from mcmc_widgets.engine.pairing import MOVES, default_moves
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.targets.adjustable import Adjustable
from mcmc_widgets.view.animation import Animation
from mcmc_widgets.widgets.gallery import Gallery
from mcmc_widgets.widgets.presets import DEFAULT_SAMPLER, PRESETS, TARGETS, Preset

VIEW_KEYS = ("seed", "speed", "axes", "charts")
"""The keys that a link may add to a preset without changing the set-up."""
KEYS = ("preset", "target", "sampler", "chains", "start", "tune", *VIEW_KEYS)
"""Any other key is a slider of the model or a setting of the sampler."""
NON_CENTRED = "eight_schools, non-centred"


def gallery_from(link: str) -> Gallery:
    """Open the gallery as `link` describes it. An empty link gives the usual gallery."""
    texts = dict(parse_qsl(link, keep_blank_values=True))
    given = {key: _value(text) for key, text in texts.items()}
    preset = Preset("", next(iter(TARGETS)), "", {}, speed=10)
    if "preset" in given:
        preset = PRESETS[_one_of("preset", texts["preset"], PRESETS)]
    name = _one_of("target", texts.get("target", preset.target), TARGETS)
    if name == "eight_schools" and not given.pop("centered", True):
        name = NON_CENTRED
    if name == "multimodal" and "spread" in given:
        name = "multimodal, far apart"
    model = as_model(TARGETS[name]())
    if isinstance(model, Adjustable):
        model = model.at(**{key: given.pop(key) for key in model.ranges if key in given})
    usual = default_moves(model) if model.space.integers.all() else DEFAULT_SAMPLER
    samplers = BUILT_IN | MOVES | {usual.__name__: usual}
    chosen = _one_of("sampler", texts.get("sampler", preset.sampler or usual.__name__), samplers)
    settings = {**preset.settings, **{key: given[key] for key in given if key not in KEYS}}
    sampler = BoundSampler(samplers[chosen], settings, KEYS)
    chains = as_count("chains", given.get("chains", preset.chains), 1)
    target, starts = live_starts(model, given.get("start", preset.start), chains)
    animation = Animation({"": live_run(target, sampler, starts, as_seed(given.get("seed")))})
    gallery = Gallery(
        animation,
        given.get("speed", preset.speed),
        preset=texts.get("preset") if texts.keys() <= {"preset", *VIEW_KEYS} else None,
        usual_charts="charts" not in given,
        target=name,
    )
    if "axes" in given:
        gallery.axes = texts["axes"].split(",")
    if "charts" in given:
        gallery.charts = texts["charts"].split(",")
    if given.get("tune"):
        gallery.tune()
    return gallery


def link_to(gallery: Gallery) -> str:
    """Describe the gallery as its controls now stand."""
    live: Any = gallery.animation.recordings[0]
    preset = gallery.picks.preset
    given = {"preset": preset} if preset in PRESETS else _set_up(gallery, live)
    if list(gallery.animation.projection.axes) != list(range(min(live.target.dim, 2))):
        given["axes"] = _listed(gallery.axes)
    given |= {"charts": _listed(gallery.charts), "speed": f"{gallery.speed:g}", "seed": live.seed}
    return urlencode(given, safe=",[]")


def _set_up(gallery: Gallery, live: Any) -> dict[str, Any]:
    picks, sampler = gallery.picks, live.sampler
    given: dict[str, Any] = {"target": picks.target.partition(",")[0], "sampler": picks.sampler}
    given |= {"centered": False} if picks.target == NON_CENTRED else {}
    given |= getattr(live.model.target, "values", {}) if hasattr(live, "model") else {}
    for key, value in live.settings.items():
        if isinstance(value, int | float):
            is_usual = key != "step_size" and value == sampler.signature[key].default
            given |= {} if is_usual else {key: value}
        elif key in sampler.given:  # Such as a proposal, which only a preset can have set.
            given["preset"] = next(n for n in PRESETS if PRESETS[n].settings.get(key) is value)
    if any(change.settings is None and change.step < live.cursor for change in live.log):
        given.pop("step_size", None)
        given["tune"] = True
    if len(live.starts) > 1:
        given["chains"] = len(live.starts)
    if not np.array_equal(live.starts[0], live.target.usual_start):
        given["start"] = _listed(live.starts[0].tolist())
    return given


def _listed(values: Any) -> str:
    return ",".join(map(str, values))


def _value(text: str) -> Any:
    """Read a number, a flag or several numbers. Anything else stays text, and is never run."""
    with contextlib.suppress(ValueError, SyntaxError):
        return ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    return text


def _one_of(key: str, value: str, choices: Any) -> str:
    if value not in choices:
        raise ValueError(f"There is no {key} {value!r}. {suggestion(value.lower(), choices)}")
    return value
