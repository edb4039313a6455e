c.LabApp.default_url = "/lab/tree/notebooks/00_tour.ipynb"  # noqa: F821
