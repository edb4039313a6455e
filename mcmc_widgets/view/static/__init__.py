"""A finished run's plots, with matplotlib."""
