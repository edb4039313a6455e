import pytest

from tests.browser.hammer import hammer

pytestmark = pytest.mark.browser


def test_controls_and_code_at_once(notebook):
    hammer(notebook)
