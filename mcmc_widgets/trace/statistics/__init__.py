"""Statistics of the draws: effective sample size, R-hat and Monte Carlo error."""
