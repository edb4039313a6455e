"""Fresh candidates, with no chain."""
