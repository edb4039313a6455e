"""The copy that `--student` makes gives nothing away, and runs as the full one does."""

import json

import pytest

from mcmc_widgets.__main__ import main
from tests.notebooks.course import LESSONS, Notebook, printed, source, stem, tags

each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=stem)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("student")
    main([str(path), "--student", "--no-launch"])
    return path


@pytest.fixture
def copy(folder, lesson):
    path = folder / lesson.path.name
    return Notebook(path, json.loads(path.read_text(encoding="utf-8")))


def lines(text):
    return {line.strip() for line in text.splitlines()}


def leaks(lesson, edition):
    """The solutions of `lesson` of which every line is somewhere in `edition`."""
    cells = edition.content["cells"]
    readable = lines("\n".join(f"{source(cell)}\n{printed(cell)}" for cell in cells))
    return [solution for solution in lesson.solutions if lines(solution) <= readable]


@each_lesson
def test_no_solution_is_in_its_cells_or_outputs(lesson, copy):
    assert leaks(lesson, lesson) == lesson.solutions
    assert not leaks(lesson, copy)
    assert "<summary>Solution" not in json.dumps(copy.content)
    for cell in copy.cells("code"):
        if "check" in tags(cell):
            assert "is not answered yet" in printed(cell)


@each_lesson
def test_it_lacks_the_solutions_and_the_lessons_own_tests_and_nothing_else(lesson, copy):
    left_out = [cell for cell in lesson.content["cells"] if cell not in copy.content["cells"]]
    assert list(map(tags, left_out)) == [["solution"]] * len(lesson.solutions) + [["assertions"]]
    assert [cell for cell in lesson.content["cells"] if cell not in left_out] == copy.content[
        "cells"
    ]
    assert not any("assert " in source(cell) for cell in copy.cells("code"))
    assert copy.content["metadata"] == lesson.content["metadata"]
