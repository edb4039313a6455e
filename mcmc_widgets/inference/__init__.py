"""Driving samplers and judging their draws: chains, warm-up, runs, findings and checks."""
