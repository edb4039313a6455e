"""Go through a lesson once as a student would, and mark its exercises."""

import ast
import functools
import linecache
import re
import warnings

import ipywidgets
import pytest

from mcmc_widgets.__main__ import nbgrader_edition, student_edition
from tests.notebooks import try_this
from tests.notebooks.course import lesson, source, tags

TOO_FEW = "it takes .* to judge"
BORROWED = "write it yourself"


def run(code, names):
    """Run `code` as a cell, and return what it would display."""
    # As in IPython, the source is kept under a name of its own, for the chart that shows code.
    name = f"<cell {hash(code)}>"
    linecache.cache[name] = len(code), None, code.splitlines(keepends=True), name
    statements = ast.parse(code).body
    last = statements.pop() if statements and isinstance(statements[-1], ast.Expr) else None
    exec(compile(ast.Module(statements, []), name, "exec"), names)
    return last and eval(compile(ast.Expression(last.value), name, "eval"), names)


class Page:
    """An open notebook. Its variables are attributes, and `widget` is the last one shown."""

    def __init__(self):
        self.names, self.history, self.widget = {"__name__": "__main__"}, [], None

    def __getattr__(self, name):
        return self.names[name]

    def run(self, code):
        shown = run(code, self.names)
        if isinstance(shown, ipywidgets.Widget):
            self.widget = shown
        return shown

    def edit(self, old, new):
        """Change the latest cell that contains `old`, and run from there to the present cell."""
        first = max(i for i, code in enumerate(self.history) if old in code)
        self.history[first] = self.history[first].replace(old, new)
        for code in self.history[first:]:
            self.run(code)


@functools.lru_cache(maxsize=1)
def _gone_through(number):
    page = Page()
    trying = getattr(try_this, f"lesson_{number:02}")(page)
    with warnings.catch_warnings():
        for cell in lesson(number).edition(student_edition).content["cells"]:
            if cell["cell_type"] == "code":
                page.history.append(source(cell))
                shown = page.run(source(cell))
                assert "check" not in tags(cell) or not shown.answered, f"The stub gave: {shown}"
            elif "### Try this" in source(cell):
                next(trying)
        assert not list(trying), "The lesson has no more sections named 'Try this'."
        page.run(*lesson(number).tagged("assertions"))
    return page.names


def variables(number):
    """Return a lesson's variables after its last cell. All of its tests share this one run.

    The run is of the student edition, with each "Try this" done, and then of the lesson's own
    tests. Run these files with `--dist loadfile`, so that one process has the whole of a lesson.
    """
    return dict(_gone_through(number))


def graded(number, mistakes, *, other_style, lazy):
    """Check that only right answers pass. Each argument has an entry for each exercise.

    An entry of `mistakes` is two or more `(code, regex)`: a wrong answer, and what the report has
    to say of it. An entry of `lazy` is one such pair, and one of `other_style` is right code. An
    exercise sees the solutions of those before it.
    """
    notebook, names = lesson(number), variables(number)
    for_nbgrader = notebook.edition(nbgrader_edition)
    cells = zip(for_nbgrader.tagged("answer"), for_nbgrader.tagged("check"), strict=True)
    rows = zip(notebook.exercises, cells, mistakes, other_style, lazy, strict=True)
    for exercise, (solved, test), wrong, right, idle in rows:
        run(exercise.stub, names)
        with pytest.raises(AssertionError, match="not answered yet"):
            run(test, names)
        assert len(wrong) >= 2
        for code, regex in [*wrong, idle]:
            report = _report(code, exercise, names)
            assert not report, f"This passed:\n{code}"
            assert re.search(regex, str(report)), f"{code}\ngave: {report}"
        assert (report := _report(right, exercise, names)), f"{right}\ngave: {report}"
        run(solved, names)
        run(test, names)


def _report(answer, exercise, names):
    run(exercise.stub, names)
    run(answer, names)
    return run(exercise.check, names)
