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
    assert "<details>" not in json.dumps(copy.content)
    for cell in copy.cells("code"):
        if "check" in tags(cell):
            assert "is not answered yet" in printed(cell)


@each_lesson
def test_it_differs_only_in_markdown_so_nbval_speaks_for_it_too(lesson, copy):
    assert copy.cells("code") == lesson.cells("code")
    assert copy.content["metadata"] == lesson.content["metadata"]
    prose = [cell for cell in lesson.cells("markdown") if "<details>" not in source(cell)]
    assert copy.cells("markdown") == prose
