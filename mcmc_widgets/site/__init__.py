"""A static website on which the widgets run with no server, by Python in the browser."""
