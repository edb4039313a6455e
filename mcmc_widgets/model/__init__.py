"""A user's log-density made safe: values, gradients, coordinate maps and modes."""
