"""Traces as charts, frames and files."""
