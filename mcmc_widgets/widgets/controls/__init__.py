"""The controls of a widget, made from standard ipywidgets."""
