import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcmc_widgets.graphics.layout import Group, beside, in_pixels
from mcmc_widgets.graphics.marks import Axis, Mark, Plot, unit_points, xy
from mcmc_widgets.graphics.mpl.text import fitted, width_of
from mcmc_widgets.graphics.ticks import log_ticked

PLOT = Plot("a", ((0, 3), (0.1, 0), (0.9, 0), (1, -3)), Axis(0, 1), Axis(0, 1))
SHEETS = st.tuples(st.floats(400, 2000), st.floats(400, 1200)).map(lambda s: np.array([0, 0, *s]))


@given(st.lists(st.floats(1, 3), min_size=1, max_size=12), SHEETS)
def test_cards_fill_the_sheet_and_never_overlap(heights, sheet):
    cards, _ = in_pixels(*beside([Group("", [PLOT], each) for each in heights]), sheet, 13)
    assert np.min(cards, axis=0)[:2] == pytest.approx(sheet[:2])
    assert np.max(cards, axis=0)[2:] == pytest.approx(sheet[2:])
    for a, b in itertools.combinations(cards, 2):
        assert (np.minimum(a[2:], b[2:]) < np.maximum(a[:2], b[:2])).any()


@given(st.floats(0.7, 2), SHEETS)
def test_a_fixed_aspect_holds_on_any_sheet(aspect, sheet):
    groups = [Group("", [PLOT._replace(aspect=aspect)]), Group("side", [PLOT])]
    (card, _), (box, _) = in_pixels(*beside(groups), sheet, 13)
    assert (box[2] - box[0]) / (box[3] - box[1]) == pytest.approx(aspect)
    assert (np.append(box[:2] - card[:2], card[2:] - box[2:]) > 0).all()


@given(st.floats(-8, 8), st.floats(0.2, 12))
def test_log_ticks_say_where_they_are(power, decades):
    axis = log_ticked(10**power, 10 ** (power + decades), "", 7)
    assert 2 <= len(axis.ticks) <= 9
    for value, text in axis.ticks:
        assert float(text.replace("−", "-").replace(",", "")) == pytest.approx(value, rel=1e-6)
        unit = unit_points([PLOT._replace(x=axis)], [Mark("a", "draws", xy(value, 0))])
        assert unit[0, 0] == pytest.approx((np.log10(value) - power) / decades, abs=1e-9)


@given(st.text("Wil ", max_size=300), st.floats(5, 80), st.integers(1, 4))
def test_fitted_text_keeps_every_letter_within_its_room(text, ems, most):
    lines, scale = fitted(text, ems, most)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert len(lines) * scale <= most
    assert all(scale * width_of(line.rstrip()) <= ems + 1 for line in lines)


@pytest.mark.parametrize("heights", [[1.8, 2.2, 2.6], [2, 1.6, 2], [1.6, 2, 1.8, 1.8, 2.6]])
def test_a_low_sheet_has_more_columns_and_no_sliver(heights):
    groups = [Group("", [PLOT], each) for each in [1, *heights]]
    cards, _ = in_pixels(*beside(groups), np.array([0, 0, 1170, 346]), 13)
    assert min(bottom - top for _, top, _, bottom in cards) > 11 * 13


@pytest.mark.parametrize("heights", [[5.5, 1.8, 2.2], [1.6, 2, 4.5]])
def test_a_tall_chart_gets_a_column_of_its_own_on_a_projector(heights):
    groups = [Group("", [PLOT], each) for each in [1, *heights]]
    cards, _ = in_pixels(*beside(groups), np.array([0, 0, 1880, 810]), 20)
    tallness = sorted(bottom - top for _, top, _, bottom in cards[1:])
    assert tallness[-1] == pytest.approx(810)
    assert tallness[0] > 15 * 20
