"""Checks of samplers, gradients, densities, draws and calibration."""
