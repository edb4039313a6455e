"""Links to the gallery."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets.site.link import gallery_from, link_to
from mcmc_widgets.widgets.presets import PRESETS, TARGETS
from tests.widgets.screen import Screen, choose


def draws_of(gallery, steps=12):
    gallery.advance(steps)
    return gallery.run.draws


def assert_its_link_repeats_it(gallery):
    link = link_to(gallery)
    again = gallery_from(link)
    assert link_to(again) == link
    assert np.array_equal(draws_of(again), draws_of(gallery))


def test_the_keys_are_the_names_in_python():
    gallery = gallery_from("target=banana&sampler=hmc&step_size=0.1&seed=1")
    same = mw.explore(mw.targets.banana(), mw.samplers.hmc, step_size=0.1, seed=1)
    assert np.array_equal(draws_of(gallery), draws_of(same))
    other = gallery_from("target=banana&sampler=hmc&step_size=0.1&seed=2")
    assert not np.array_equal(draws_of(other), same.run.draws)


@pytest.mark.slow
@pytest.mark.parametrize(
    "picked", [*({"preset": name} for name in PRESETS), *({"target": name} for name in TARGETS)]
)
def test_each_choice_has_a_link(picked):
    gallery = mw.explore()
    choose(gallery, **picked)
    assert_its_link_repeats_it(gallery)


@pytest.mark.parametrize(
    "change",
    [
        lambda gallery: gallery.set(step_size=0.123456),
        lambda gallery: gallery.set(centering=0.3),
        lambda gallery: Screen(gallery).click(1.0, 0.5),
        lambda gallery: choose(gallery, sampler="mala"),
        lambda gallery: (gallery.advance(5), gallery.set(step_size=0.2), gallery.reset()),
        lambda gallery: setattr(gallery, "axes", ["x", "v"]),
        lambda gallery: setattr(gallery, "charts", ["posterior", "autocorrelation"]),
        lambda gallery: gallery.tune(),
    ],
)
def test_the_link_follows_the_controls(change):
    gallery = gallery_from("target=funnel&chains=2&seed=3")
    before = link_to(gallery)
    change(gallery)
    assert link_to(gallery) != before
    assert_its_link_repeats_it(gallery)


@pytest.mark.parametrize(
    ("link", "words"),
    [
        ("target=bananna", "banana"),
        ("sampler=hcm", "hmc"),
        ("step_sise=1", "step_size"),
        ("step_size=-1", "step_size"),
        ("seed=abc", "seed"),
        ("chains=1000000000", "chains"),
        ("start=1,2,3", "start"),
        ("preset=none such", "preset"),
        ("step_size=print(1)", "step_size"),
    ],
)
def test_a_bad_link_is_refused_in_words(link, words, capsys):
    with pytest.raises((TypeError, ValueError), match=words):
        gallery_from(link)
    assert not capsys.readouterr().out
