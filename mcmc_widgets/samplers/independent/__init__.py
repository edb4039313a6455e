"""Samplers that draw each candidate independently, and not from a Markov chain."""
