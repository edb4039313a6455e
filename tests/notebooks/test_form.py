"""The notebooks make one course, and are committed in a state fit to be read without a kernel."""

import ast
import itertools
import json
import re
from pathlib import Path

import pytest

from tests.notebooks.course import (
    FOLDER,
    LESSONS,
    NOTEBOOKS,
    TOUR,
    printed,
    shows_widget,
    source,
    stem,
    tags,
)

each_notebook = pytest.mark.parametrize("notebook", NOTEBOOKS, ids=stem)
each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=stem)

LINK = re.compile(r"\[([^\[\]]+)\]\(([^)]+)\)")
PARTS = {
    "question": r"^> \*\*.+\?\*\*$",
    "try": r"^### Try this$",
    "seen": r"^<summary>What you should have seen</summary>$",
    "exercise": r"^## Exercise",
    "reading": r"^## Further reading$",
}
ROLES = ("answer", "check", "hint", "solution", "assertions")
"""The tags that give a cell a place in the outline."""
MAX_BYTES = 8e6
"""The course ships in the wheel."""


def outline(lesson):
    """The names of a lesson's parts, in order."""
    headings = "|".join(f"(?P<{name}>{pattern})" for name, pattern in PARTS.items())
    for cell in lesson.content["cells"]:
        yield from (tag for tag in tags(cell) if tag in ROLES)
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
        if number := re.match(r"(?:[Ll]esson\s)?(\d+)", text):
            assert int(file[:2]) == int(number[1])


@each_lesson
def test_a_lesson_asks_then_shows_then_sets_an_exercise(lesson):
    form = (
        r"question(( widget)+ try seen)+( widget)*"
        r"( exercise answer check hint solution){1,2} assertions reading"
    )
    assert re.fullmatch(form, " ".join(outline(lesson)))


@each_lesson
def test_everything_to_try_has_its_answer(lesson):
    sections = re.findall(
        r"^(?:### Try|<summary>What you).*\n\n((?:.+\n?)+)", lesson.prose, re.MULTILINE
    )
    counts = [len(re.findall(r"^\d\. ", section, re.MULTILINE)) for section in sections]
    assert all(counts)
    assert counts[::2] == counts[1::2]


@each_lesson
def test_an_exercise_is_a_task_an_answer_a_check_a_hint_and_a_solution(lesson):
    cells = lesson.content["cells"]
    for i in (i for i, cell in enumerate(cells) if "answer" in tags(cell)):
        task, _, check, hint, solution = cells[i - 1 : i + 4]
        assert re.search(PARTS["exercise"], source(task), re.MULTILINE)
        assert tags(check) == ["check"]
        last = ast.unparse(ast.parse(source(check)).body[-1])
        assert re.match(r"mw\.check_(density|draws|sampler)\(", last)
        assert source(hint).startswith("<details>\n<summary>Hint")
        assert "```" not in source(hint)
        assert source(solution).startswith("<details>\n<summary>Solution")
        assert source(solution).count("```python") == 1


@each_lesson
def test_its_exercises_are_marked_by_a_test(lesson):
    module = Path(__file__).parent / "lessons" / f"test_{stem(lesson)}.py"
    number = int(stem(lesson)[:2])
    assert re.search(rf"graded\(\s*{number},", module.read_text(encoding="utf-8"))


@each_notebook
def test_it_checks_its_own_results_out_of_the_way(notebook):
    *others, last = notebook.cells("code")
    assert last["metadata"] == {"tags": ["assertions"], "jupyter": {"source_hidden": True}}
    assert source(last).startswith("# The lesson's own tests. You need not read them.\n")
    assert re.search(r"^ *assert ", source(last), re.MULTILINE)
    assert not last["outputs"]
    for cell in others:
        assert not re.search(r"^ *assert ", source(cell), re.MULTILINE)
        assert not re.search(r"\b(True|False)$", printed(cell), re.MULTILINE)


@each_notebook
def test_its_own_tests_read_no_widget_that_a_student_may_have_changed(notebook):
    shown = [
        ast.parse(source(cell)).body[-1] for cell in notebook.cells("code") if shows_widget(cell)
    ]
    widgets = {last.value.id for last in shown if isinstance(last.value, ast.Name)}
    (tests,) = notebook.tagged("assertions")
    assert not widgets & {
        node.id for node in ast.walk(ast.parse(tests)) if isinstance(node, ast.Name)
    }


@each_notebook
def test_every_picture_has_alt_text(notebook):
    for cell in notebook.cells("code"):
        has_picture = any("image/png" in output.get("data", {}) for output in cell["outputs"])
        assert has_picture == bool(cell["metadata"].get("alt")), source(cell)


@each_notebook
def test_one_notation_holds(notebook):
    assert not re.search(r"\\mathrm ?\{?[NE]\b(?!L)|\\pi\(\\theta", notebook.prose)
    # The second argument of a Normal is a variance, so an sd in that place is squared.
    assert not re.search(r"\\mathcal N[^$]*?, (\\; )?\\(sigma|tau)(\\big)?\)", notebook.prose)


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
        assert set(cell["metadata"]) <= {"tags", "jupyter", "alt"}
        assert set(tags(cell)) <= set(ROLES)


@each_notebook
def test_no_cell_is_excused_from_nbval(notebook):
    code = [(cell["source"], cell["metadata"]) for cell in notebook.cells("code")]
    assert not re.search(r"nbval[-_]|raises-exception", json.dumps(code), re.IGNORECASE)


def test_the_course_is_small():
    assert sum(notebook.path.stat().st_size for notebook in NOTEBOOKS) < MAX_BYTES
