"""Under nbgrader itself, the solutions earn full marks, and the unanswered notebooks none.

Two lessons stand for the course here. Between them they use the checks of a density, of draws and
of a sampler. `graded` runs the same cells of every lesson without nbgrader.
"""

import csv
import shutil
import subprocess
import sys

import pytest

from mcmc_widgets.__main__ import main
from tests.notebooks.course import lesson

pytest.importorskip("nbgrader")
pytestmark = [pytest.mark.slow, pytest.mark.integration]

CHOSEN = [lesson(1), lesson(12)]


def test_the_solutions_earn_full_marks_and_no_answer_earns_none(tmp_path):
    def nbgrader(*arguments):
        command = [sys.executable, "-m", "nbgrader", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr

    main([str(tmp_path / "lessons"), "--nbgrader"])
    source, release = tmp_path / "source" / "week", tmp_path / "release" / "week"
    source.mkdir(parents=True)
    for notebook in CHOSEN:
        shutil.copy(tmp_path / "lessons" / notebook.path.name, source)
    (tmp_path / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'mcmc'")
    nbgrader("generate_assignment", "week")
    for notebook in CHOSEN:
        released = (release / notebook.path.name).read_text(encoding="utf-8")
        assert not any(code.splitlines()[-1] in released for code in notebook.solutions[:1])
    shutil.copytree(source, tmp_path / "submitted" / "solved" / "week")
    shutil.copytree(release, tmp_path / "submitted" / "unanswered" / "week")
    nbgrader("autograde", "week")
    nbgrader("export")
    with (tmp_path / "grades.csv").open() as file:
        marks = {
            row["student_id"]: (float(row["score"]), float(row["max_score"]))
            for row in csv.DictReader(file)
        }
    assert marks == {"solved": (4, 4), "unanswered": (0, 4)}
