"""PyTorch, JAX and TensorFlow functions, against the exact answers."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.agreement import moments_miss, sampled

pytestmark = pytest.mark.integration

MIXTURE, NORMAL_MEAN = targets.gaussian_mixture(), targets.normal_mean()


def mixture(theta, data, xp):
    rows = xp.logaddexp(-((data - theta[0]) ** 2) / 4, -((data - theta[0] - theta[1]) ** 2) / 4)
    return rows.sum() - theta[0] ** 2 / 20 - theta[1] ** 2 / 2


def assert_is(target, known, precision=1e-10):
    for x in known.exact.draw(np.random.default_rng(0), 5):
        assert target.grad(x) == pytest.approx(known.grad(x), abs=precision)
        rise = known(x) - known(known.start)
        assert target(x) - target(known.start) == pytest.approx(rise, abs=precision)
    run = sampled(target, draws=500, warmup=200, chains=2)
    assert moments_miss(run.draws, known.exact.mean, known.exact.sd) < 4


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


@pytest.fixture
def tf():
    return pytest.importorskip("tensorflow")


def test_the_mixture_in_pytorch(torch):
    data = torch.tensor(MIXTURE.data_model.rows)
    assert_is(mw.Target.from_torch(mixture, torch.zeros(2), args=(data, torch)), MIXTURE)
    assert (torch.get_default_dtype(), torch.is_grad_enabled()) == (torch.float32, True)


def test_pytorch_functions_that_a_trace_would_get_wrong(torch):
    def edits(x):
        x -= 3
        return -(x**2).sum()

    table = torch.tensor([-1.0, 0.5, 2.0, 3.0], dtype=torch.float64)
    functions = [
        edits,
        lambda x: -(x[0] ** 2) if x[0] > 0 else 3 * x[0],
        lambda x: -((table[table > x[0]] - x[0]) ** 2).mean(),
        lambda x: -(x[0] ** 2) * float(x.detach().numpy()[0] > 0) + x[0],
        lambda x: x.data[0] * x[0],
        lambda x: torch.full((2,), x[0].detach(), dtype=x.dtype).sum() * x[0],
        lambda x: torch.relu(x).sum() - torch.logsumexp(x * table, 0),
        lambda x: torch.distributions.StudentT(4.0, table).log_prob(x).sum(),
    ]
    for function in functions:
        target = mw.Target.from_torch(function, 1)
        for value in (-2.0, 2.5):
            x = torch.tensor([value], dtype=torch.float64, requires_grad=True)
            result = function(x.clone())
            assert target([value]) == pytest.approx(result.item())
            assert target.grad([value]) == pytest.approx(torch.autograd.grad(result, x)[0].numpy())


def test_a_float32_network_is_left_as_it_was(torch):
    layer = torch.nn.Linear(2, 1)
    target = mw.Target.from_torch(lambda x: layer(x).sum(), [0, 0])
    assert target.grad([1, 2]) == pytest.approx(layer.weight.detach().numpy()[0])
    assert layer.weight.grad is None


def test_pytorch_in_two_processes(torch):
    target = mw.Target.from_torch(lambda x: -(x**4).sum(), [0, 0])
    runs = [sampled(target, samplers.mala, draws=50, warmup=50, n_jobs=n) for n in (1, 2)]
    assert np.array_equal(runs[0].draws, runs[1].draws)


def test_pytorch_mistakes(torch):
    with pytest.raises(mw.TargetError, match="from_torch"):
        mw.sample(lambda x: -torch.sum(x**2), start=[0, 0])
    with pytest.raises(mw.TargetError, match="not connected"):
        mw.Target.from_torch(lambda x: -(x**2).sum().item(), [0, 0])
    with pytest.raises(mw.TargetError, match="Sum it"):
        mw.Target.from_torch(lambda x: -(x**2), [0, 0])


def test_the_mixture_in_jax(jax):
    was = jax.config.jax_enable_x64
    assert_is(
        mw.Target.from_jax(mixture, [0, 0], args=(MIXTURE.data_model.rows, jax.numpy)), MIXTURE
    )
    assert jax.config.jax_enable_x64 == was


def test_jax_that_cannot_be_compiled_and_jax_without_the_adapter(jax):
    target = mw.Target.from_jax(lambda x: -(x[0] ** 2) if x[0] > 0 else -np.inf, 1)
    assert (target.grad([2]), target([-1]), target.grad([-1])) == ([-4], -np.inf, [0])
    direct = sampled(lambda x: -jax.numpy.sum(x**2) / 2, samplers.random_walk, start=0, chains=2)
    assert moments_miss(direct.draws, 0, 1) < 4
    with pytest.raises(mw.TargetError, match="from_jax"):
        mw.sample(lambda x: -jax.numpy.sum(x.at[0].add(1) ** 2), start=[0, 0])


def test_the_normal_mean_in_tensorflow_probability(tf):
    tfd = pytest.importorskip("tensorflow_probability").distributions
    data = tf.constant(NORMAL_MEAN.data_model.rows, tf.float32)

    def joint_log_prob(mu):
        return tfd.Normal(4.0, 2.0).log_prob(mu) + tf.reduce_sum(tfd.Normal(mu, 1.0).log_prob(data))

    assert_is(mw.Target.from_tensorflow(joint_log_prob, 0), NORMAL_MEAN, precision=1e-4)


def test_tensorflow_with_one_argument_a_parameter(tf):
    target = mw.Target.from_tensorflow(lambda a, b: -tf.square(a) - 2 * tf.square(b), [0, 0])
    assert target.grad([0.1, 0.3]) == pytest.approx([-0.2, -1.2], abs=1e-14)
