"""The density that a chain is drawn against: exact, by quadrature, or estimated."""
