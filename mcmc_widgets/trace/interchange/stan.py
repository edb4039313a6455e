"""Traces from CmdStan's CSV files.

Such a file has the settings of the run in comments, then a header, then one row for each step.
"""

import glob
import io
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.trace.interchange.imported import require_equal_lengths
from mcmc_widgets.trace.interchange.tables import from_table
from mcmc_widgets.trace.trace import Trace

if TYPE_CHECKING:
    import pandas as pd

StanPaths: TypeAlias = str | Path | Sequence[str | Path]

COMMENT = re.compile(r"^#(?![A-Z]).*", re.MULTILINE)
"""A line of comment, but not a row that begins with a spreadsheet's error, such as #VALUE!."""
SETTING = re.compile(r"^#\s*(\w+)\s*=\s*(\S+)", re.MULTILINE)


class StanFile(NamedTuple):
    """The contents of one file."""

    settings: dict[str, str]
    draws: "pd.DataFrame"


def from_stan(paths: StanPaths) -> Trace:
    """Read one chain from each file. `paths` is a path, a list of paths, or a pattern."""
    import pandas as pd

    found = _files(paths)
    files = [_read(path) for path in found]
    for path, file in zip(found, files, strict=True):
        if list(file.draws.columns) != list(files[0].draws.columns):
            raise TargetError(
                f"{path} has other columns than {found[0]}, so they are not chains of one run. "
                "Give only the files of one model and one method."
            )
    require_equal_lengths(
        [len(file.draws) for file in files],
        "read each file with pandas, and pass its first {} draws to Run.from_draws",
    )
    table = pd.concat({chain: file.draws for chain, file in enumerate(files)}, names=["chain__"])
    limits = {int(file.settings.get("max_depth", 0)) for file in files}
    return from_table(table, None, max_depth=limits.pop() if len(limits) == 1 else None)


def _files(paths: StanPaths) -> list[Path]:
    found: list[Path] = []
    for given in [paths] if isinstance(paths, str | Path) else paths:
        path = Path(given).expanduser()
        pattern = f"{glob.escape(str(path))}/*.csv" if path.is_dir() else str(path)
        matches = [str(path)] if path.is_file() else glob.glob(pattern)
        if not matches:
            raise FileNotFoundError(f"No file matches {pattern!r}.")
        # Shorter names come first, so that chain 10 follows chain 9.
        found += map(Path, sorted(matches, key=lambda name: (len(name), name)))
    if not found:
        raise ValueError("paths is empty. Give CmdStan's CSV files, one for each chain.")
    return list(dict.fromkeys(found))


def _read(path: Path) -> StanFile:
    import pandas as pd

    try:
        text = path.read_text(encoding="utf-8-sig")
        # A last line with no line end may be half written. Its last number may lack digits.
        whole = COMMENT.sub("", text[: text.rfind("\n") + 1])
        rows = pd.read_csv(io.StringIO(whole), skipinitialspace=True, dtype=float)
        rows = rows.rename(columns=str.strip).filter(regex="^(?!Unnamed: )")
    except ValueError as error:
        raise TargetError(_not_stans(path, str(error).strip())) from None
    settings = dict(SETTING.findall(text))
    if not isinstance(rows.index, pd.RangeIndex) or not {"lp__", "log_p__"} & set(rows.columns):
        raise TargetError(_not_stans(path, "its header does not name each column, lp__ first"))
    if settings.get("method") == "optimize":
        raise TargetError(f"{path} holds the result of Stan's optimize, which makes no draws.")
    draws = rows.iloc[_saved_warm_up(settings) :]
    if draws.empty:
        raise TargetError(f"{path} has no draws after warm-up. Is the run still going?")
    return StanFile(settings, draws.reset_index(drop=True))


def _saved_warm_up(settings: dict[str, str]) -> int:
    """Count the rows of warm-up. The fixed-parameter sampler writes none, whatever is set."""
    if settings.get("save_warmup") not in ("1", "true") or settings["algorithm"] == "fixed_param":
        return 0
    return math.ceil(int(settings["num_warmup"]) / int(settings["thin"]))


def _not_stans(path: Path, reason: str) -> str:
    return (
        f"{path} is not a CSV file as CmdStan writes it ({reason}). If another program has saved "
        "it again, read it with pandas and pass the table to Run.from_draws."
    )
