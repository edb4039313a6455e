"""The matplotlib painter, for stills and videos."""
