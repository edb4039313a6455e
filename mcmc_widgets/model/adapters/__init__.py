"""Targets from other libraries. Each module imports its library, and is imported on use."""
