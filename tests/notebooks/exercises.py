"""Run a lesson's cells outside a notebook, and mark its exercises as a student would see them."""

import ast
import re

from mcmc_widgets.checks.report import Report
from tests.notebooks.course import lesson


def run(code, names):
    """Run `code` as a cell, and return what it would display."""
    statements = ast.parse(code).body
    last = statements.pop() if statements and isinstance(statements[-1], ast.Expr) else None
    exec(compile(ast.Module(statements, []), "<cell>", "exec"), names)
    return last and eval(compile(ast.Expression(last.value), "<cell>", "eval"), names)


def setup(number):
    """The names that lesson `number` has defined after its cells tagged `setup`."""
    names = {"__name__": "__main__"}
    for code in lesson(number).setup:
        run(code, names)
    return names


def graded(number, mistakes):
    """Each exercise's check must pass its solution, and fail its stub and its wrong answers.

    `mistakes` has a list for each exercise, of two or more `(code, regex)`: a wrong answer, and
    what the report has to say of it. An exercise sees the solutions of those before it.
    """
    exercises = lesson(number).exercises
    assert len(mistakes) == len(exercises)
    untouched, solved = setup(number), setup(number)
    for exercise, wrong in zip(exercises, mistakes, strict=True):
        report = _report(exercise.stub, exercise, untouched)
        assert not report.answered, f"The stub gave: {report}"
        report = _report(exercise.solution, exercise, solved)
        assert report, f"The solution gave: {report}"
        assert len(wrong) >= 2
        for code, regex in wrong:
            report = _report(code, exercise, solved)
            assert not report, f"This passed:\n{code}"
            assert re.search(regex, str(report)), f"{code}\ngave: {report}"
        run(exercise.solution, solved)


def _report(answer, exercise, names):
    run(answer, names)
    report = run(exercise.check, names)
    assert isinstance(report, Report), "A check cell ends in a check."
    return report
