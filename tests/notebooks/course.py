"""The notebooks, read as the JSON that they are."""

import json
import re
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parents[2] / "notebooks"


class Exercise(NamedTuple):
    """The code of an exercise."""

    stub: str
    check: str
    solution: str


class Notebook(NamedTuple):
    path: Path
    content: dict

    def cells(self, kind):
        return [cell for cell in self.content["cells"] if cell["cell_type"] == kind]

    @property
    def prose(self):
        return "\n\n".join(map(source, self.cells("markdown")))

    @property
    def title(self):
        return self.prose.splitlines()[0].removeprefix("# ")

    def tagged(self, tag):
        return [source(cell) for cell in self.content["cells"] if tag in tags(cell)]

    @property
    def exercises(self):
        parts = zip(self.tagged("answer"), self.tagged("check"), self.solutions, strict=True)
        return [Exercise(*each) for each in parts]

    @property
    def solutions(self):
        """The code in each folded solution."""
        folded = self.tagged("solution")
        return ["\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)) for text in folded]

    def edition(self, change):
        """Return the notebook as `python -m mcmc_widgets` would write it."""
        return self._replace(
            content=self.content | {"cells": change(deepcopy(self.content["cells"]))}
        )


def source(cell):
    return "".join(cell["source"])


def tags(cell):
    return cell["metadata"].get("tags", [])


def printed(cell):
    """A cell's outputs, as plain text."""
    outputs = cell.get("outputs", [])
    texts = (each.get("text") or each.get("data", {}).get("text/plain", "") for each in outputs)
    return "\n".join("".join(text) for text in texts)


def shows_widget(cell):
    kinds = [kind for output in cell.get("outputs", []) for kind in output.get("data", {})]
    return "application/vnd.jupyter.widget-view+json" in kinds


def stem(notebook):
    return notebook.path.stem


NOTEBOOKS = [
    Notebook(path, json.loads(path.read_text(encoding="utf-8")))
    for path in sorted(FOLDER.glob("*.ipynb"))
]
TOUR, *LESSONS = NOTEBOOKS


def lesson(number):
    (found,) = (each for each in NOTEBOOKS if stem(each).startswith(f"{number:02}_"))
    return found
