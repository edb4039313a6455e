"""Stock ipywidgets controls, made trustworthy."""
