"""The browser's painter, for the widget and the exported page."""
