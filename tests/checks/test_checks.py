"""`check_gradient`, as a marker of homework would use it."""

import numpy as np
import pytest

import mcmc_widgets as mw
from tests.models import normal


@pytest.mark.parametrize(
    ("log_density", "grad", "start"),
    [
        (normal, lambda x: -x, [0, 0]),
        (lambda x: normal(x) - 1e12, lambda x: -x, [0, 0]),
        (lambda x: np.float32(normal(x) - 1600), lambda x: np.float32(-x), [0, 0]),
        (lambda x: normal((x - 2458000) / 1e-3), lambda x: (2458000 - x) / 1e-6, [2458000]),
        (lambda x: -abs(x).sum(), lambda x: -np.sign(x), [0, 0]),
        (lambda x: np.log(x[0]) - x[0], lambda x: 1 / x - 1, [1e-3]),
    ],
    ids=["plain", "offset", "float32", "julian", "kink", "edge"],
)
def test_a_right_gradient_passes(log_density, grad, start):
    assert mw.check_gradient(mw.Target(log_density, start, grad=grad))


@pytest.mark.parametrize("slip", [[1, -1], [1, 2], [1, 0], [1, 1.05]])
def test_a_wrong_component_is_named_though_it_is_right_at_the_mode(slip):
    report = mw.check_gradient(
        mw.Target(normal, [0, 0], names=["a", "b"], grad=lambda x: -x * slip)
    )
    assert not report
    assert "(b) is wrong" in str(report)
    assert "(a)" not in str(report)
