"""The files of `js/` and `css/`, for the widget and for the exported page alike."""

import re
from functools import cache
from importlib.resources import files

IMPORT = re.compile(r'^import .* from "\./(.+)";\n', re.MULTILINE)


@cache
def asset(name: str) -> str:
    return (files(__package__) / "js" / name).read_text(encoding="utf-8")


def style_sheet() -> str:
    """Join the CSS files. Rules in later files override those in earlier ones."""
    names = ("look", "layout", "findings", "present")
    parts = (files(__package__) / "css" / f"{name}.css" for name in names)
    return "\n".join(part.read_text(encoding="utf-8") for part in parts)


def script(entry: str) -> str:
    """Join `entry` and its imports into one script: a module loaded from a blob cannot import."""

    def needed(name: str) -> list[str]:
        return [each for other in IMPORT.findall(asset(name)) for each in needed(other)] + [name]

    return "\n".join(IMPORT.sub("", asset(name)) for name in dict.fromkeys(needed(entry)))
