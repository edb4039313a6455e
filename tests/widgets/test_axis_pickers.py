import pytest

from mcmc_widgets.widgets.controls.axis_pickers import best_match

NAMES = ["a[Bexley]", "beta[Bexley]", "b[Bexley]", "sigma_a", "a[Lake]", "a[Lake of the Woods]"]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("b bexley", "b[Bexley]"),
        ("Bexley b", "b[Bexley]"),
        ("b bex", "beta[Bexley]"),
        ("bexley", "a[Bexley]"),
        ("SIG", "sigma_a"),
        ("a lake woods", "a[Lake of the Woods]"),
    ],
)
def test_each_word_of_a_search_must_match_its_own_part_of_the_name(typed, found):
    assert best_match(typed, NAMES) == found


def test_a_search_that_matches_nothing_says_so():
    with pytest.raises(ValueError, match="No name has 'k lake'"):
        best_match("k lake", NAMES)
