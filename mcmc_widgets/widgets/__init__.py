"""ipywidgets controls, wired to chains and a canvas."""
