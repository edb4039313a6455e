"""The limit past which an integer's values are smoothed."""

from mcmc_widgets.view.contours.estimated import MAX_COUNTED as MAX_COUNTED
