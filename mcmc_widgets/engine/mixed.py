"""SHIM."""

from mcmc_widgets.engine.stepper import Stepper


def stepper_for(*_):
    return Stepper
