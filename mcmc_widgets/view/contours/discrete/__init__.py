"""References for targets with integers."""
