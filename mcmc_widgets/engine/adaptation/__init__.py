"""Warm-up: tuning the step size and the coordinates."""
