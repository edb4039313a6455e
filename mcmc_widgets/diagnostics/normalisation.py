"""Moved to `formula`."""

from mcmc_widgets.diagnostics import formula


def faulty_prior(analysis):  # type: ignore[no-untyped-def]
    yield from formula.faulty_prior(analysis)
    yield from formula.unnormalised_prior(analysis)
