"""What every built-in generator promises."""

import copy
import inspect
import itertools

import numpy as np
import pytest

from mcmc_widgets import samplers, targets
from mcmc_widgets.base.formatting import number, ratio
from mcmc_widgets.engine.bound_sampler import BUILT_IN, BoundSampler

TARGET = targets.gaussian_mixture()


def steps(name, count, seed=0):
    chain = BUILT_IN[name](TARGET, [0.5, 0], np.random.default_rng(seed))
    return itertools.islice(chain, count)


@pytest.mark.parametrize("name", BUILT_IN)
def test_steps_are_truthful_and_never_edited_afterwards(name):
    seen = [(step, step.position.copy()) for step in steps(name, 50)]
    for step, position in seen:
        assert np.array_equal(step.position, position)
        assert 0 <= step.accept_prob <= 1
        assert np.isnan(step.log_density) or step.log_density == pytest.approx(TARGET(position))


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_step_has_a_caption(name):
    for step in steps(name, 50):
        caption = BUILT_IN[name].declaration.caption(step, lambda point: str(point.round(2)))
        assert caption.endswith(".")
        assert "nan" not in caption


@pytest.mark.parametrize("name", [n for n in BUILT_IN if BoundSampler(BUILT_IN[n], {}).resumable])
def test_position_state_and_stream_are_enough_to_resume(name):
    sampler, rng = BUILT_IN[name], np.random.default_rng(0)
    chain = sampler(TARGET, [0.5, 0], rng)
    *_, last = itertools.islice(chain, 15)
    state = {"state": last.state} if "state" in inspect.signature(sampler).parameters else {}
    resumed = sampler(TARGET, last.position, copy.deepcopy(rng), **state)
    for one, other in itertools.islice(zip(chain, resumed, strict=True), 15):
        assert np.array_equal(one.position, other.position)


def test_a_generator_takes_a_plain_function_and_checks_its_settings():
    rng = np.random.default_rng(0)
    assert next(samplers.ula(lambda x: -x @ x / 2, (1, 2), rng)).drift == pytest.approx(
        [-0.1, -0.2]
    )
    with pytest.raises(TypeError, match="Did you mean 'step_size'"):
        next(samplers.mala(TARGET, [0, 0], rng, stepsize=1))
    with pytest.raises(ValueError, match="two or more"):
        next(samplers.microcanonical(targets.gaussian(1), [0], rng))


def test_a_students_defaults_say_what_kind_each_setting_is():
    def mine(target, x, rng, width=1, tries=3, reflect=False, label="a"):
        yield x

    kinds = {name: setting.kind for name, setting in BoundSampler(mine, {}).signature.items()}
    assert kinds == {"width": float, "tries": int, "reflect": bool, "label": None}


def test_numbers_in_words():
    assert [number(x) for x in (-0.1234, 1234.5, 4.2e-11)] == ["−0.12", "1,200", "4.2e−11"]
    assert [ratio(x) for x in (0, -np.inf, 900)] == ["1", "0", "exp(900)"]
