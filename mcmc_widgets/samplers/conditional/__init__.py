"""Update one parameter at a time, given the others."""
