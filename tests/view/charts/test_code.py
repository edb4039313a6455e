import functools
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.engine.live import checkpoints
from mcmc_widgets.trace.info import Line
from mcmc_widgets.view.charts.code import NARROWER, rows_of
from tests import students
from tests.view.charts.marks import drawing_of, marks_of, shown


def listing(explorer, **when):
    """Each line's text, and the mark of its value."""
    values = {m.points[0, 1]: m for m in marks_of(explorer, "value", "answer", **when)}
    lines = marks_of(explorer, "code", **when)
    return {line.text.strip(): values.get(line.points[0, 1]) for line in lines}


def beside(lines, start):
    (mark,) = (mark for text, mark in lines.items() if text.startswith(start))
    return mark


def numbers(mark):
    return [float(each) for each in mark.text.strip("()").replace("−", "-").split(", ")]


@pytest.fixture
def many_checkpoints(monkeypatch):
    monkeypatch.setattr(checkpoints, "SPACING_SECONDS", 0)


@pytest.mark.parametrize("chains", [1, 3])
def test_the_values_are_those_that_the_generator_had(many_checkpoints, chains):
    def counting(target, x, rng):
        tries = 0
        while True:
            tries += 1
            jump = rng.normal(size=2)
            proposal = x + jump
            jump *= 0
            if np.log(rng.random()) < target(proposal) - target(x):
                x = proposal
            yield x

    explorer = shown("code", targets.banana(), counting, 300, chains=chains)
    trace = explorer.animation.recordings[0].trace
    for step in (300, 1, 150, 151, 149):
        lines = listing(explorer, step=step)
        jump = trace["proposal"][0, step] - trace["position"][0, step - 1]
        assert beside(lines, "tries").text == str(step)
        assert numbers(beside(lines, "jump =")) == pytest.approx(jump, abs=0.005)
        assert numbers(beside(lines, "jump *=")) == [0, 0]
        assert beside(lines, "if np.log").text == str(trace["accepted"][0, step])
        assert (lines["x = proposal"] is not None) == trace["accepted"][0, step]


def test_malas_values_have_the_colours_of_its_arrows_and_the_verdict_waits():
    explorer = shown("code", targets.gaussian(), samplers.mala, 40, step_size=0.3)
    lines, before = listing(explorer), explorer.run.draws[0, -2]
    assert numbers(beside(lines, "drift")) == pytest.approx(-0.3 * before, abs=0.005)
    starts = ("drift", "noise =", "proposal", "noise_back =")
    colours = [beside(lines, start).colour for start in starts]
    assert colours == ["green", "orange", "orange", ""]
    roles = [beside(lines, name).role for name in ("accept_prob", "u =", "accepted =", "if acc")]
    assert roles == ["value", "answer", "answer", "answer"]


def test_a_test_that_follows_the_verdict_is_not_taken_for_it():
    explorer = shown("code", targets.gaussian(), samplers.annealing, 5)
    (highlight,) = marks_of(explorer, "highlight")
    assert (
        np.nanmean(highlight.points[:, 1]) == beside(listing(explorer), "accepted =").points[0, 1]
    )


def test_of_an_inner_loop_only_the_last_round_is_shown():
    def rounds(target, x, rng):
        while True:
            for k in range(3):
                if k == 2:
                    break
                later = k
            yield x + later

    lines = listing(shown("code", targets.gaussian(), rounds, 2))
    assert (beside(lines, "for k").text, lines["if k == 2:"].text) == ("2", "True")
    assert lines["later = k"] is None


def test_mapped_coordinates_are_owned_up_to():
    target = mw.Target(lambda x: -x[0], {"t": 1}, bounds={"t": (0, None)})
    explorer = shown("code", target, samplers.mala, 9)
    lines, tried = listing(explorer), explorer.animation.recordings[0].trace["proposal"][0, 9]
    assert numbers(beside(lines, "proposal")) == pytest.approx(np.log(tried), abs=0.005)
    remark = list(lines)[-1]
    assert remark.startswith("# Mapped coordinates")
    assert float(remark.split()[-1]) == pytest.approx(tried[0], abs=0.05)


@pytest.mark.parametrize(
    "sampler", [functools.partial(students.langevin, step_size=0.2), students.mala_uncorrected]
)
def test_the_generator_behind_a_partial_or_a_factory_is_found(sampler):
    assert beside(listing(shown("code", targets.gaussian(), sampler, 5)), "noise =") is not None


def test_nothing_is_traced_at_speed_and_a_debugger_is_left_in_place():
    tracers = []

    def spy(target, x, rng):
        while True:
            tracers.append(sys.gettrace())
            x = x + rng.normal(size=2)
            yield x

    explorer, before = shown("code", targets.gaussian(), spy, 50), sys.gettrace()
    tracers.clear()
    explorer.animation.prepare(500)
    assert not any(listing(explorer, step=500, speed=2000).values())
    assert set(tracers) == {before}
    assert any(listing(explorer, step=500).values())
    assert sys.gettrace() is before


def test_a_step_that_cannot_be_repeated_has_no_values():
    outside = np.random.default_rng(0)

    def careless(target, x, rng):
        while True:
            x = outside.normal(size=2)
            yield x

    lines = listing(shown("code", targets.gaussian(), careless, 20))
    assert not any(lines.values())
    assert "could not be repeated" in list(lines)[-1]


def test_looking_changes_no_draw_and_no_count():
    looked, plain = (shown(c, targets.banana(), samplers.nuts, 20) for c in ("code", "trace"))
    listing(looked, step=7)
    for explorer in (looked, plain):
        explorer.advance(200)
    assert np.array_equal(looked.run.draws, plain.run.draws)
    assert looked.run.evaluations == plain.run.evaluations


def test_a_sampler_with_no_source():
    names = {}
    exec("def still(target, x, rng):\n    while True:\n        yield x", names)
    with pytest.raises(ValueError, match="source of still is not found"):
        mw.explore(targets.gaussian(), names["still"], charts="code")


@pytest.mark.parametrize("sampler", [samplers.mala, samplers.nuts, samplers.slice_sampling])
def test_long_lines_are_shown_whole_and_clear_of_their_values(sampler):
    explorer = shown("code", targets.banana(), sampler, 5)
    rows = {mark.points[0, 1]: mark.text for mark in marks_of(explorer, "code")}
    letters = "".join(rows.values()).replace(" ", "")
    for line in explorer.animation.recordings[0].trace.source.listing():
        assert line.text.startswith("yield") or line.text.replace(" ", "") in letters
    for value in marks_of(explorer, "value", "answer"):
        assert (
            len(rows[value.points[0, 1]]) + NARROWER * len(value.text)
            < drawing_of(explorer).plots[0].x.high
        )


@pytest.mark.parametrize("sampler", [samplers.nuts, samplers.hmc, samplers.stretch])
def test_a_value_is_whole_and_is_named_if_its_line_sets_other_things_too(sampler):
    explorer = shown("code", targets.banana(), sampler, 5)
    texts = [mark.text for mark in marks_of(explorer, "value", "answer")]
    assert texts
    assert not [text for text in texts if text.startswith("…") or text.endswith("…")]


def test_a_number_beside_an_object_has_its_name():
    def boxed(target, x, rng):
        while True:
            box, count = {}, 7
            yield x + count * rng.normal(size=2) + len(box)

    assert beside(listing(shown("code", targets.banana(), boxed, 2)), "box").text == "count = 7"


def test_a_short_listing_has_fewer_letters_across_and_asks_for_less_height():
    short, long = (
        shown("code", targets.banana(), each, 1) for each in (samplers.ula, samplers.advi)
    )
    assert drawing_of(short).plots[0].x.high < drawing_of(long).plots[0].x.high
    assert short.animation.charts[0].height < long.animation.charts[0].height


@given(st.text("ab (),", min_size=1, max_size=300).map(str.strip).filter(bool), st.integers(0, 40))
def test_wrapping_keeps_every_letter_within_the_card(text, depth):
    rows = rows_of(Line(text, depth), 74, 16)
    assert "".join(rows).replace(" ", "") == text.replace(" ", "")
    assert len(rows[0]) <= 74 - 16
    assert max(map(len, rows)) <= 74
