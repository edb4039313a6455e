"""A density in other coordinates, or in only some of its own."""
