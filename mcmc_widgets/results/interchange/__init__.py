"""Traces to and from arrays, pandas and ArviZ."""
