"""`Layer`: one thing that a chart shows."""

from collections.abc import Iterable

from mcmc_widgets.graphics.marks import Mark
from mcmc_widgets.view.moment import Moment


class Layer:
    """A part of a chart, made anew whenever the chart starts afresh. Each method is optional.

    Marks must depend on the moment alone, and not on which moments were drawn before.
    """

    def backdrop(self, moment: Moment) -> Iterable[Mark]:
        """Return the marks that are there from the first, and stay."""
        return ()

    def added(self, moment: Moment, since: int) -> Iterable[Mark]:
        """Return the marks that the steps after `since` add, and that stay."""
        return ()

    def current(self, moment: Moment) -> Iterable[Mark]:
        """Return the marks that last only until the next moment."""
        return ()


class CachedLayer(Layer):
    """A layer whose passing marks are costly, and so are built again only when `key` changes."""

    _cache: tuple[object, list[Mark]] | None = None

    def key(self, moment: Moment) -> object:
        """Return all that `marks` depends on."""
        return moment.first, moment.fixed_step

    def marks(self, moment: Moment) -> Iterable[Mark]:
        raise NotImplementedError

    def current(self, moment: Moment) -> list[Mark]:
        key = self.key(moment)
        if self._cache is None or self._cache[0] != key:
            self._cache = key, list(self.marks(moment))
        return self._cache[1]
