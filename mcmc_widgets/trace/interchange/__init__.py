"""Traces to and from arrays, pandas, ArviZ and emcee."""
