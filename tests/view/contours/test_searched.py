"""A reference does not depend on the clock, and answers to the draws."""

import itertools
import time

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.view.contours.pilot import PilotReference
from mcmc_widgets.view.contours.quadrature import QuadratureReference
from tests.view.contours import cases
from tests.view.contours.cases import PLANES, assert_holds, finished

SPACE = cases.mixture([0.5, 0.5], [[0, 0, 0], [8, 8, 0]], [1, 1])
BOTH = [
    (QuadratureReference, PLANES["far modes"]),
    pytest.param(PilotReference, SPACE, marks=pytest.mark.slow),
]


def picture(reference):
    grid = reference.contour_grid(0, 1)
    return reference.note, reference.limits.tolist(), grid.levels.tolist(), grid.x.tolist()


@pytest.mark.parametrize(("kind", "case"), BOTH)
def test_a_slow_density_ends_with_the_same_picture(kind, case, monkeypatch):
    expected = picture(finished(kind(case.target())))
    now = [0.0]

    def slow(x):
        now[0] += 0.001
        return case.log_density(x)

    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    reference, notes = kind(as_model(mw.Target(slow, case.start))), set()
    while not reference.finished:
        notes.add(reference.note)
        reference.refine(0.1)
    assert picture(reference) == expected
    assert any("rough" in note for note in notes)
    assert not any(note.endswith("…") for note in notes)


@pytest.mark.parametrize("after", [50, 1500])
def test_work_resumes_after_an_interrupt(after):
    case, calls = PLANES["ring"], itertools.count(-(10**9))

    def interrupted(x):
        if next(calls) == after:
            raise KeyboardInterrupt
        return case.log_density(x)

    reference = QuadratureReference(as_model(mw.Target(interrupted, case.start)))
    calls = itertools.count()
    with pytest.raises(KeyboardInterrupt):
        finished(reference)
    assert picture(finished(reference)) == picture(finished(QuadratureReference(case.target())))


@pytest.mark.parametrize(
    ("kind", "case"),
    [
        (QuadratureReference, cases.mixture([0.6, 0.4], [[0, 0], [7000, -3000]], [1, 0.01])),
        (QuadratureReference, cases.mixture([0.6, 0.4], [[0, 0], [0.77, 0.41]], [1, 0.0005])),
        pytest.param(
            PilotReference,
            cases.mixture([0.6, 0.4], [[0, 0, 0], [7000, -3000, 5]], [1, 0.01]),
            marks=pytest.mark.slow,
        ),
    ],
)
def test_draws_show_a_mode_that_the_search_missed(kind, case):
    reference, draws = finished(kind(case.target())), case.draws()
    with pytest.raises(AssertionError):
        assert_holds(reference, draws)
    reference.hold_against(draws)
    assert_holds(finished(reference), draws)


@pytest.mark.parametrize(("kind", "case"), BOTH)
def test_a_bad_chain_changes_nothing(kind, case):
    reference, draws = finished(kind(case.target())), case.draws()
    before, stuck = picture(reference), np.tile(draws[0], (300, 1))
    for values in (stuck, draws + 4, draws * 3, draws - 1e6, draws * np.nan, draws[:0]):
        reference.hold_against(values)
        assert picture(finished(reference)) == before
    reference.hold_against(draws)
    assert reference.finished
