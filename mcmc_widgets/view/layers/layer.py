"""`Layer`: one thing that a chart shows."""

from collections.abc import Iterable

from mcmc_widgets.graphics.marks import Mark
from mcmc_widgets.view.moment import Moment


class Layer:
    """It is made anew whenever its chart starts from a blank sheet. Each method is optional.

    Marks must depend on the moment alone, and not on which moments were drawn before.
    """

    def backdrop(self, moment: Moment) -> Iterable[Mark]:
        """What is there from the first, and stays."""
        return ()

    def added(self, moment: Moment, since: int) -> Iterable[Mark]:
        """What the steps after `since` add, and that stays."""
        return ()

    def current(self, moment: Moment) -> Iterable[Mark]:
        """What lasts only until the next moment."""
        return ()
