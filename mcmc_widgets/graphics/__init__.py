"""Marks, their styles and two painters. Nothing here knows of MCMC."""
