"""The folded solutions are Markdown, which nbval never runs."""

import logging
import re

import pytest

from tests.notebooks.course import LESSONS, stem


@pytest.mark.parametrize("lesson", LESSONS, ids=stem)
def test_every_solution_has_code_that_checks_itself(lesson):
    assert lesson.solutions
    for solution in lesson.solutions:
        assert re.search(r"^ *assert ", solution, re.MULTILINE)


def marked(lesson):
    marks = [pytest.mark.integration] if "torch_and_pymc" in stem(lesson) else []
    return pytest.param(lesson, marks=marks, id=stem(lesson))


@pytest.fixture
def _logging_restored():
    yield
    logging.disable(logging.NOTSET)


@pytest.mark.slow
@pytest.mark.usefixtures("_logging_restored")
@pytest.mark.parametrize("lesson", [marked(lesson) for lesson in LESSONS])
def test_the_solutions_run_and_their_assertions_hold(lesson):
    if "torch_and_pymc" in stem(lesson):
        pytest.importorskip("torch")
        pytest.importorskip("pymc")
    names = {"__name__": "__main__"}
    for code in [*lesson.setup, *lesson.solutions]:
        exec(compile(code, f"<{stem(lesson)}>", "exec"), names)
