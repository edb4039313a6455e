"""The name that `bayes_update` imports."""

from mcmc_widgets.widgets.controls.play_bar import button

__all__ = ["button"]
