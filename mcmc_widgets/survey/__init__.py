"""Everything that calls the density outside a chain: the search for modes, and the checks."""
