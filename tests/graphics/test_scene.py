"""What `scene.js` shows of Python's frames while a step waits for its verdict."""

import json
import shutil
import subprocess
from importlib.resources import files

import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.graphics.canvas.wire import LOOKS, pack

HOLD = """
const frames = unpack(listed, new Uint8Array(bytes));
const scene = new Scene(looks, frames[0].drawings[0]);
for (const frame of frames) scene.take(frame.drawings[0], 0);
scene.held = true;
const old = (mark) => scene.previous.marks.includes(mark);
const said = (mark) => [scene.plots[mark.plot].name, mark.role, old(mark)];
console.log(JSON.stringify(scene.marks(scene.end).map(said)));
"""


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_marks_lag_behind_the_verdict_but_not_onto_other_axes():
    charts = ["posterior", "pairs", "energy"]
    explorer = mw.explore(targets.gaussian(), samplers.hmc, seed=1, charts=charts)
    explorer.advance(40)
    listed, buffer = pack([explorer.animation.frame(None, 39), explorer.animation.frame(39, 40)])
    folder = files("mcmc_widgets.graphics.canvas") / "js"
    program = "".join((folder / name).read_text("utf-8") for name in ("wire.js", "scene.js"))
    program += f"const [looks, listed, bytes] = {json.dumps([LOOKS, listed, list(buffer)])};{HOLD}"
    done = subprocess.run(
        ["node", "--input-type=module"], input=program.encode(), capture_output=True, check=True
    )
    shown = json.loads(done.stdout)
    old = {(plot, role) for plot, role, is_old in shown if is_old}
    assert {is_old for plot, _, is_old in shown if plot == "pairs"} == {True}
    assert {plot for plot, role in old if role == "histogram"} > {"pairs"}
    assert "energy" not in dict(old)
