"""Calling the user's functions: safely, by name, many points at once, and for differences."""
