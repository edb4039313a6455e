"""PyTorch, JAX and TensorFlow functions, against the exact answers."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.model.target import model_of
from mcmc_widgets.run import analysis_of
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
    data = torch.tensor(MIXTURE.fit.x)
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
    assert_is(mw.Target.from_jax(mixture, [0, 0], args=(MIXTURE.fit.x, jax.numpy)), MIXTURE)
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
    data = tf.constant(NORMAL_MEAN.fit.x, tf.float32)

    def joint_log_prob(mu):
        return tfd.Normal(4.0, 2.0).log_prob(mu) + tf.reduce_sum(tfd.Normal(mu, 1.0).log_prob(data))

    assert_is(mw.Target.from_tensorflow(joint_log_prob, 0), NORMAL_MEAN, precision=1e-4)


def test_tensorflow_with_one_argument_a_parameter(tf):
    target = mw.Target.from_tensorflow(lambda a, b: -tf.square(a) - 2 * tf.square(b), [0, 0])
    assert target.grad([0.1, 0.3]) == pytest.approx([-0.2, -1.2], abs=1e-14)


SHORT = {"draws": 40, "warmup": 40, "chains": 2}


def assert_same_in_two_processes(target):
    runs = [sampled(target, samplers.mala, n_jobs=n, **SHORT) for n in (1, 2)]
    assert np.array_equal(runs[0].draws, runs[1].draws)


@pytest.mark.parametrize("same", ["equal", "allclose"])
def test_a_pytorch_branch_that_tracing_does_not_warn_of(torch, same):
    def ordered(x):
        inside = getattr(torch, same)(x, x.sort().values)
        return -(x**2).sum() / 2 + (0 if inside else -np.inf)

    def far_out(x):
        return -(x**2).sum() * (1 if getattr(torch, same)(x, x.clamp(max=1e4)) else 2)

    run = sampled(mw.Target.from_torch(ordered, [-1, 1]), samplers.random_walk, **SHORT)
    assert (np.diff(run.draws) > 0).all()
    assert mw.Target.from_torch(far_out, 0)([1e5]) == -2e10


def test_tensorflow_keeps_its_checks(tf):
    tfd = pytest.importorskip("tensorflow_probability").distributions
    exponential = tfd.Exponential(1.0, validate_args=True)
    table = tf.constant([0.0, -1.0, -2.0], tf.float64)
    for function, outside in [
        (lambda x: exponential.log_prob(x[0]), -1),
        (lambda x: tf.gather(table, tf.cast(tf.floor(x[0]), tf.int32)) - x[0] ** 2, 7),
    ]:
        target = mw.Target.from_tensorflow(function, 1.5)
        assert model_of(target).probe([outside]) == -np.inf < model_of(target).probe([2.5])
    bounded = mw.Target.from_tensorflow(
        lambda x: exponential.log_prob(x[0]), 1, names="t", bounds={"t": (0, None)}
    )
    run = sampled(bounded, samplers.random_walk, draws=500, warmup=200, chains=2)
    assert moments_miss(run.draws, 1, 1) < 4


@pytest.mark.parametrize("library", ["torch", "jax", "tensorflow"])
def test_data_that_change_between_runs(library):
    pytest.importorskip(library)
    data = {"centre": 0.0}
    target = getattr(mw.Target, f"from_{library}")(lambda x: -((x[0] - data["centre"]) ** 2), 0)
    first = sampled(target, **SHORT)
    for data["centre"] in (50.0, 50.0005):
        assert mw.find_map(target).position == pytest.approx([data["centre"]], abs=1e-5)
    earlier = analysis_of(first).trace.info.target
    assert {earlier([1.0]) for _ in range(3000)} == {-1.0}


def test_a_network_whose_weights_are_assigned(torch):
    layer = torch.nn.Linear(1, 1, bias=False).double()
    ones = torch.ones(20, 1, dtype=torch.float64)

    def assigned(x):
        torch.nn.utils.vector_to_parameters(x, layer.parameters())
        return -((layer(ones) - 3) ** 2).sum() / 2 - x @ x / 2

    def loaded(x):
        layer.load_state_dict({"weight": x.reshape(1, 1)})
        return -((layer(ones) - 3) ** 2).sum() / 2 - x @ x / 2

    def passed(x):
        fitted = torch.func.functional_call(layer, {"weight": x.reshape(1, 1)}, ones)
        return -((fitted - 3) ** 2).sum() / 2 - x @ x / 2

    for function in (assigned, loaded):
        target = mw.Target.from_torch(function, 0)
        for use in (mw.find_map, sampled):
            with pytest.raises(mw.TargetError, match=r"torch\.func\.functional_call"):
                use(target)
        assert not mw.check_gradient(target)
        assert layer(ones).detach().numpy().shape == (20, 1)
    assert mw.find_map(mw.Target.from_torch(passed, 0)).position == pytest.approx([60 / 21], 1e-5)


def test_a_gradient_that_jax_was_told_to_stop(jax):
    target = mw.Target.from_jax(lambda x: -(x[0] ** 2) - jax.lax.stop_gradient(x[1]) ** 2, [0, 0])
    with pytest.raises(mw.TargetError, match=r"(?s)x\[1\]\) is wrong.*stop_gradient"):
        sampled(target)


def test_an_index_that_jax_would_clamp(jax):
    groups = np.array([0, 1, 2])
    for function in (
        lambda x: -(x[0] ** 2) - x[2] ** 2,
        lambda x: -(x[groups] ** 2).sum(),
        lambda x: -(x[2] ** 2) if x[0] > 0 else -np.inf,
    ):
        with pytest.raises(mw.TargetError, match="one value for each parameter"):
            mw.Target.from_jax(function, [1, 1])
    meant = mw.Target.from_jax(lambda x: -(x.at[groups].get(mode="clip") ** 2).sum(), [1, 1])
    assert meant([1, 2]) == -9


@pytest.mark.parametrize("form", ["ours first", "theirs first", "theirs inside"])
def test_the_users_own_jit_works_beside_ours(jax, form):
    data = np.array([0.1, 0.2, 0.6])

    def log_density(x):
        return -jax.numpy.sum((data - x[0]) ** 2)

    theirs, exact = jax.jit(log_density), -np.sum((data - 1) ** 2)
    if form == "theirs first":
        theirs(np.ones(1))
    target = mw.Target.from_jax(theirs if form == "theirs inside" else log_density, 0)
    for _ in range(2):
        assert theirs(np.ones(1)) == pytest.approx(exact, rel=1e-5)
        assert log_density(jax.numpy.ones(1)).dtype == np.float32
        run = sampled(target, **SHORT)
        assert analysis_of(run).trace.info.target([1]) == pytest.approx(exact, rel=1e-14)


def test_a_jax_function_that_cannot_be_traced_still_works_for_its_owner(jax):
    data = np.array([1.0, 2.0])

    def log_density(x):
        total = -((data - x[0]) ** 2).sum()
        return total if x[0] > 0 else -np.inf

    assert mw.Target.from_jax(log_density, 1)([2]) == log_density(jax.numpy.array([2.0])) == -1


def test_a_jax_loop_that_cannot_be_widened(jax):
    weights = np.ones(2)

    def log_density(x):
        terms = weights * x**2
        return jax.lax.scan(lambda total, each: (total - each, None), np.float32(0), terms)[0]

    assert mw.Target.from_jax(log_density, [0, 0]).grad([1, 2]).tolist() == [-2, -4]


@pytest.mark.parametrize("start", [2460000, 2460300, 0])
def test_float32_that_is_too_coarse_for_the_posterior(torch, start):
    dates = torch.tensor(2460000 + np.linspace(-2, 2, 200))
    narrow = dates.float()
    with pytest.raises(mw.TargetError, match=r"float32, whose precision near \d+.* is 0.25"):
        sampled(mw.Target.from_torch(lambda x: -((narrow - x[0]) ** 2).sum() / 2, start), **SHORT)
    wide = mw.Target.from_torch(lambda x: -((dates - x[0]) ** 2).sum() / 2, start)
    assert mw.find_map(wide).position == pytest.approx([2460000], abs=1e-3)


def test_float32_that_is_too_coarse_in_tensorflow(tf):
    date = tf.constant(5e7, tf.float32)
    with pytest.raises(mw.TargetError, match="float32, whose precision"):
        sampled(mw.Target.from_tensorflow(lambda x: -tf.square(date - x[0]), 5e7), **SHORT)


@pytest.mark.slow
def test_a_worker_has_the_users_default_dtype(torch):
    try:
        torch.set_default_dtype(torch.float64)
        assert_same_in_two_processes(
            mw.Target.from_torch(lambda x: -(((torch.tensor([2460000.1]) - x) * 100) ** 2), 2460000)
        )
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.slow
def test_jax_in_two_processes(jax):
    with jax.enable_x64(True):
        centre = jax.numpy.array([2460000.1])
    assert_same_in_two_processes(mw.Target.from_jax(lambda x: -((x - centre) ** 2).sum(), 2460000))


@pytest.mark.slow
def test_tensorflow_in_two_processes(tf):
    tfd = pytest.importorskip("tensorflow_probability").distributions
    data = tf.constant([0.5, 1.5])
    target = mw.Target.from_tensorflow(
        lambda mu: tf.reduce_sum(tfd.Normal(mu, 1).log_prob(data)), 0
    )
    assert_same_in_two_processes(target)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_pytorch_mistake_is_not_blamed_on_the_other_precision(torch, dtype):
    design = torch.ones(3, 2, dtype=getattr(torch, dtype))

    def unsummed(x):
        return -((design @ x) ** 2)

    def scaled(x):
        return torch.distributions.Normal(design @ x, x[0]).log_prob(design[:, 0]).sum()

    for function, words in [
        (unsummed, "Sum it"),
        (scaled, "scale.*outside the support"),
        (lambda x: (design @ x).sum() + x[0].log(), "NaN at the start"),
        (lambda x: (design @ x).sum() + x[2], "one value for each parameter"),
    ]:
        with pytest.raises(mw.TargetError, match=f"(?s){words}") as caught:
            mw.Target.from_torch(function, [-1, 1])
        assert "from_torch" not in str(caught.value)
