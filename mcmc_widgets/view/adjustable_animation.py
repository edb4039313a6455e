"""The old names of `Animation`."""

from mcmc_widgets.view.animation import Animation

AdjustableAnimation = animation_of = Animation
