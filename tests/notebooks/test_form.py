"""The notebooks make one course, and are committed in a state fit to be read without a kernel."""

import itertools
import json
import re

import pytest

from tests.notebooks.course import FOLDER, LESSONS, NOTEBOOKS, TOUR, shows_widget, source, stem

each_notebook = pytest.mark.parametrize("notebook", NOTEBOOKS, ids=stem)
each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=stem)

LINK = re.compile(r"\[([^\[\]]+)\]\(([^)]+)\)")
PARTS = {
    "question": r"^> \*\*.+\?\*\*$",
    "try": r"^### Try this$",
    "seen": r"^### What you should have seen$",
    "exercise": r"^## Exercise",
    "solution": r"^<details>$",
}


def outline(lesson):
    """The names of a lesson's parts, in order."""
    headings = "|".join(f"(?P<{name}>{pattern})" for name, pattern in PARTS.items())
    for cell in lesson.content["cells"]:
        if shows_widget(cell):
            yield "widget"
        elif cell["cell_type"] == "markdown":
            yield from (m.lastgroup for m in re.finditer(headings, source(cell), re.MULTILINE))


def test_the_files_and_their_titles_are_numbered_without_a_gap():
    assert TOUR.path.name == "00_tour.ipynb"
    assert LESSONS
    for number, lesson in enumerate(LESSONS, 1):
        assert re.fullmatch(rf"{number:02}_[a-z_]+", stem(lesson))
        assert lesson.title.startswith(f"{number}. ")


def test_the_tour_opens_with_a_widget():
    assert shows_widget(TOUR.cells("code")[0])


def test_the_index_lists_every_lesson_in_order_under_its_title():
    listed = re.findall(rf"^(\d+)\. {LINK.pattern}", TOUR.prose, re.MULTILINE)
    assert [(f"{number}. {title}", file) for number, title, file in listed] == [
        (lesson.title, lesson.path.name) for lesson in LESSONS
    ]


def test_each_notebook_ends_with_a_link_to_the_next():
    for notebook, following in itertools.pairwise(NOTEBOOKS):
        ending = source(notebook.content["cells"][-1])
        assert f"**Next:** [{following.title}]({following.path.name})" in ending


@each_notebook
def test_links_lead_to_the_lessons_that_they_name(notebook):
    links = LINK.findall(notebook.prose)
    assert links
    for text, file in links:
        assert (FOLDER / file).is_file()
        if number := re.match(r"(?:lesson )?(\d+)", text):
            assert int(file[:2]) == int(number[1])


@each_lesson
def test_a_lesson_asks_then_shows_then_sets_an_exercise(lesson):
    form = r"question( widget try seen)+( widget)?( exercise solution)+"
    assert re.fullmatch(form, " ".join(outline(lesson)))


@each_lesson
def test_everything_to_try_has_its_answer(lesson):
    sections = re.findall(r"^### (?:Try|What you).*\n\n((?:.+\n?)+)", lesson.prose, re.MULTILINE)
    counts = [len(re.findall(r"^\d\. ", section, re.MULTILINE)) for section in sections]
    assert all(counts)
    assert counts[::2] == counts[1::2]


@each_notebook
def test_it_checks_its_own_results(notebook):
    assert any(re.search(r"^ *assert ", source(c), re.MULTILINE) for c in notebook.cells("code"))


@each_notebook
def test_it_was_run_from_top_to_bottom_without_a_complaint(notebook):
    cells = notebook.cells("code")
    assert [cell["execution_count"] for cell in cells] == list(range(1, len(cells) + 1))
    for output in (output for cell in cells for output in cell["outputs"]):
        assert output["output_type"] != "error"
        assert output.get("name") != "stderr"


@each_notebook
def test_every_widget_has_a_still(notebook):
    widgets = list(filter(shows_widget, notebook.cells("code")))
    assert widgets
    for cell in widgets:
        assert any("image/png" in output.get("data", {}) for output in cell["outputs"])


@each_notebook
def test_it_holds_nothing_from_the_machine_that_ran_it(notebook):
    metadata = notebook.content["metadata"]
    assert set(metadata) <= {"kernelspec", "language_info"}
    assert metadata["kernelspec"]["name"] == "python3"
    for cell in notebook.content["cells"]:
        assert set(cell["metadata"]) <= {"tags"}


@each_notebook
def test_no_cell_is_excused_from_nbval(notebook):
    code = [(cell["source"], cell["metadata"]) for cell in notebook.cells("code")]
    assert not re.search(r"nbval[-_]|raises-exception", json.dumps(code), re.IGNORECASE)


def test_the_course_is_small():
    assert sum(notebook.path.stat().st_size for notebook in NOTEBOOKS) < 3e6
