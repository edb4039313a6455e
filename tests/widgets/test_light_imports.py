"""A playing widget needs only NumPy, contourpy and the widget libraries."""

import json
import subprocess
import sys
import traceback
from functools import partial
from pathlib import Path

import pytest

HEAVY = ("scipy", "pandas", "matplotlib", "seaborn", "arviz_stats")
STEPS = 600


class Blocker:
    """Refuses the heavy libraries, and records who asked, in case a widget hides the error."""

    def __init__(self):
        self.importers = []

    def find_spec(self, name, path=None, target=None):
        if name.partition(".")[0] in HEAVY:
            ours = [
                f for f in traceback.extract_stack() if "mcmc_widgets" in Path(f.filename).parts
            ]
            if ours:
                place = ours[-1].filename.rpartition("mcmc_widgets")[2]
                self.importers.append(f"{name} at {place}:{ours[-1].lineno}")
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def play(widget):
    from tests.widgets.screen import Screen

    widget._ipython_display_()
    screen = Screen(widget)
    screen.play(20, until=3)
    screen.play(5000, until=STEPS + 1)
    assert screen.words["status"]
    assert not screen.error, screen.error
    assert widget.status
    assert widget.step > 0
    widget.close()


def play_gallery(picker, choice):
    import mcmc_widgets as mw

    gallery = mw.explore(seed=1)
    (menu,) = (each for each in parts(gallery) if getattr(each, "description", "") == picker)
    menu.value = choice
    play(gallery)


def parts(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from parts(child)


def move_sliders(model):
    import mcmc_widgets as mw

    widget = mw.bayes_update(model=model)
    widget._ipython_display_()
    for slider in widget.controls.values():
        slider.value = slider.value / 2 if isinstance(slider.value, float) else 3
    widget.draw()
    assert "posterior has mean" in repr(widget)


def play_function(dim, **options):
    import mcmc_widgets as mw

    play(mw.explore(lambda x: -(x @ x) / 2, start=[0.5] * dim, seed=1, **options))


def cases(group):
    from mcmc_widgets import samplers
    from mcmc_widgets.widgets.presets import PRESETS, TARGETS

    return {
        "presets": {name: partial(play_gallery, "preset", name) for name in PRESETS},
        "targets": {name: partial(play_gallery, "target", name) for name in TARGETS},
        "others": {
            **{model: partial(move_sliders, model) for model in ("normal", "binomial", "poisson")},
            **{f"{dim} parameters": partial(play_function, dim) for dim in (1, 2, 3)},
            "svgd": partial(play_function, 2, sampler=samplers.svgd),
        },
    }[group]


def main(group):
    """Run one group of cases with the heavy libraries blocked, and print what went wrong."""
    blocker, faults = Blocker(), {}
    sys.meta_path.insert(0, blocker)
    for name, case in cases(group).items():
        blocker.importers.clear()
        try:
            case()
        except Exception:
            faults[name] = traceback.format_exc(-2)
        # The saved still asks for matplotlib, and does without it.
        if asked := {each for each in blocker.importers if "saved_still" not in each}:
            faults[name] = sorted(asked)
    print("\n" + json.dumps(faults))


@pytest.mark.slow
@pytest.mark.parametrize("group", ["presets", "targets", "others"])
def test_widgets_play_with_the_heavy_libraries_blocked(group):
    code = f"from tests.widgets.test_light_imports import main; main({group!r})"
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", code], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout.splitlines()[-1]) == {}
