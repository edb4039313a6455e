"""The widgets: ipywidgets controls that are connected to chains and to a canvas."""
