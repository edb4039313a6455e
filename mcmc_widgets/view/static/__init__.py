"""The plots of a finished run, drawn with seaborn."""
