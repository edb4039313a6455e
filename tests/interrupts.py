"""An interrupt at a chosen line of the package, as Ctrl-C could deliver it."""

import contextlib
import sys
from pathlib import Path

import mcmc_widgets as mw

PACKAGE = str(Path(mw.__file__).parent)


class Lines:
    """Counts the package's lines as they run, and raises `error` at number `at`."""

    def __init__(self, at=None, error=KeyboardInterrupt, within=""):
        self.at, self.error, self.within, self.count = at, error, within, 0

    def __call__(self, frame, event, _):
        name = frame.f_code.co_filename
        if not name.startswith(PACKAGE) or self.within not in name:
            return None
        if event == "line":
            self.count += 1
            if self.count == self.at:
                raise self.error
        return self


@contextlib.contextmanager
def traced(*args, **options):
    lines, before = Lines(*args, **options), sys.gettrace()
    sys.settrace(lines)
    try:
        yield lines
    finally:
        sys.settrace(before)
