"""How each role of mark looks. Both painters read this table, and know nothing else."""

from typing import Literal, NamedTuple

# Each as (on a light card, on a dark card). One idea has one colour in every chart: blue for the
# draws, orange for a proposal, green for a drift or a yes, red for a no, and ink for the present.
COLOURS = {
    "ink": ("#1a202c", "#eceff1"),
    "paper": ("#ffffff", "#171c26"),
    "muted": ("#586477", "#9aa6b8"),
    "faded": ("#9ba6b6", "#667286"),
    "rule": ("#d3d9e2", "#394252"),
    "blue": ("#1565b4", "#74cdfb"),
    "deep": ("#4a90d9", "#2f6bd0"),
    "orange": ("#c96a00", "#ffb454"),
    "green": ("#008a5e", "#5fe0a8"),
    "pink": ("#b84a92", "#f09ad0"),
    "sky": ("#2a9db8", "#c3e9fa"),
    "red": ("#d1263b", "#ff6b6b"),
    "olive": ("#8a8000", "#f0e442"),
    "violet": ("#9a1fb5", "#e07bff"),
}
SERIES = ("blue", "pink", "green", "olive", "orange", "sky", "red", "muted")
"""The colours of chains, and of the samplers in a comparison."""


def series(number: int) -> str:
    return SERIES[number % len(SERIES)]


class Style(NamedTuple):
    """The look of one role of mark. Lengths are in pixels, at a font size of 13."""

    kind: Literal["line", "trail", "area", "points", "mover", "arrow", "ring", "text", "lens"]
    """The meaning of the points. NaN separates the pieces of a `line` or an `area`. A `trail`
    fades towards its first point. A `mover` glides from the first half of its points to the
    second. A `ring` is a centre and the ends of four semi-axes. A `lens` repeats the lasting
    `exact` marks of the sheet's first plot, whose corners are its two points."""
    colour: str
    alpha: float = 1.0
    width: float = 1.5
    dashed: bool = False
    shape: Literal["", "dot", "disc", "hoop", "cross", "diamond", "square"] = ""
    """The symbol that is drawn at each point, also along a `line`."""
    size: float = 0.0
    top: bool = True
    """Whether it lies over the draws and the histograms."""
    span: tuple[float, float] = (0, 0)
    """The part of a step's animation (its tween), from 0 to 1, in which the mark grows."""
    until: float = 2.0
    """The time in the tween at which the mark disappears."""
    font: Literal["", "bold", "mono"] = ""
    align: Literal["", "left", "center", "right"] = ""
    """The alignment of text. By default, text runs from its point towards the plot's middle."""
    columns: int = 0
    """Text shrinks until this many letters fit in one unit across, and a line in one unit up."""
    outlined: bool = False
    """Whether an `area` has a line round it, as a `ring` does."""
    lags: bool = False
    """Whether the marks of the drawing before stand in for it until the verdict."""
    exact: bool = False
    """Whether it shows the right answer, which the viewer can hide."""
    live: bool = False
    """Whether stills and videos leave it out."""

    def scaled(self, factor: float) -> "Style":
        return self._replace(width=factor * self.width, size=factor * self.size)


VERDICT = 0.75
"""The time in a step's tween, from 0 to 1, at which it is accepted or rejected."""
LAST_UPDATE = 0.39
"""The time in a step's tween at which the last of several updates begins."""
TABLE_LETTERS = 50
"""The number of letters that fit across a table."""
WEIGHT_ROLES = {
    "weightless": (0.3, 0.9),
    "light": (0.5, 1.3),
    "average": (0.6, 2.1),
    "heavy": (0.6, 3.6),
    "heavier": (0.6, 6.0),
    "heaviest": (0.6, 10.0),
}
"""The opacity and size of dots whose areas go roughly as their weights."""


STYLES = {
    "mass": Style("area", "muted", 0.075, top=False, exact=True),
    "density": Style("area", "deep", 0.058, top=False, exact=True),
    "contour": Style("line", "muted", 0.5, width=0.8, exact=True),
    "curve": Style("line", "ink", width=1.5, exact=True),
    "exact reference": Style("line", "orange", width=1.8, dashed=True, exact=True),
    "exact mesh": Style("line", "muted", 0.5, width=0.7, top=False, exact=True),
    "exact label": Style("text", "ink", exact=True),
    "overlay": Style("line", "pink", width=1.7, dashed=True),
    "truth": Style("points", "ink", width=1.8, shape="diamond", size=6.5, exact=True),
    "true value": Style("line", "ink", 0.7, width=1, dashed=True, exact=True),
    "inset": Style("area", "paper"),
    "lens": Style("lens", "ink"),
    "window": Style("line", "muted", 0.7, width=0.8),
    "reference": Style("line", "orange", width=1.8, dashed=True),
    "strong": Style("line", "blue", width=2.6),
    "shade": Style("area", "blue", 0.14, top=False),
    "histogram": Style("area", "blue", 0.46, top=False, lags=True),
    "cut off": Style("points", "ink", 0.8, shape="diamond", size=3, lags=True),
    "bar": Style("area", "blue", 0.85, top=False),
    "draws": Style("points", "blue", 0.65, shape="dot", size=1.9, top=False),
    "many draws": Style("points", "blue", 0.4, shape="dot", size=1.25, top=False),
    "cloud": Style("points", "blue", 0.65, shape="dot", size=2.3),
    "gliding": Style("mover", "blue", 0.65, shape="dot", size=2.1, span=(0.1, 0.9)),
    "culled": Style("points", "red", 0.6, width=1.1, shape="cross", size=2.6),
    "fitted": Style("line", "orange", width=2.4),
    **{
        role: Style("points", "blue", alpha, shape="dot", size=size)
        for role, (alpha, size) in WEIGHT_ROLES.items()
    },
    "kept": Style("points", "green", 0.8, shape="dot", size=2.3, top=False),
    "thrown": Style("points", "red", 0.35, width=1, shape="cross", size=2, top=False),
    "trace": Style("line", "blue", 0.85, width=1, top=False, lags=True),
    "trail": Style("trail", "blue", 0.9, width=1.8),
    "recent": Style("points", "blue", 0.9, shape="dot", size=2),
    "spread": Style("ring", "orange", 0.09, width=1.2, dashed=True, outlined=True),
    "bell": Style("area", "orange", 0.16, width=1.3, dashed=True, outlined=True),
    "link": Style("line", "orange", width=2, shape="dot", size=3, span=(0, 0.3)),
    "others": Style("points", "pink", shape="square", size=3.6),
    "arrow": Style("arrow", "pink", width=2.2, span=(0, 0.2)),
    "drift": Style("arrow", "green", width=2.6, span=(0.05, 0.3)),
    "force": Style("arrow", "green", width=1.7, span=(0.9, 0.9)),
    "jump": Style("arrow", "orange", width=2.2, span=(0.3, 0.55)),
    "path": Style("line", "ink", width=1.3, shape="dot", size=2.3, span=(0.15, 0.65)),
    "retraced": Style("line", "ink", width=2.2, shape="dot", size=3),
    "stem": Style("line", "muted", width=1, dashed=True, span=(0.55, 0.55)),
    "pending": Style(
        "points", "orange", width=2.2, shape="hoop", size=6, span=(0.55, 0.55), until=VERDICT
    ),
    "accepted": Style("points", "green", width=2.8, shape="hoop", size=9, span=(VERDICT, VERDICT)),
    "rejected": Style("points", "red", width=2.8, shape="cross", size=6, span=(VERDICT, VERDICT)),
    "divergent": Style("points", "violet", shape="diamond", size=5),
    "current": Style("mover", "ink", shape="disc", size=5, span=(VERDICT, 1)),
    "pointer": Style("arrow", "ink", width=3.5, lags=True),
    "pointer label": Style("text", "ink", lags=True),
    "label": Style("text", "ink"),
    "note": Style("text", "muted"),
    "progress": Style("text", "muted", live=True),
    "bar label": Style("text", "ink", align="left"),
    "tag": Style("text", "ink", font="bold", align="center"),
    "data": Style("points", "ink", 0.8, shape="dot", size=2.6),
    "unseen data": Style("points", "muted", 0.5, width=1, shape="hoop", size=2.6),
    "error bar": Style("line", "muted", 0.7, width=1.1),
    "data bars": Style("area", "muted", 0.3, top=False),
    "fan": Style("line", "blue", 0.2, width=1, top=False, lags=True),
    "part": Style("line", "ink", 0.7, width=1, lags=True),
    "fit": Style("line", "ink", width=2.4, lags=True),
    "proposed": Style("line", "orange", width=2, dashed=True),
    "band": Style("area", "blue", 0.2, top=False),
    "mesh": Style("line", "muted", 0.5, width=0.7, top=False),
    "exact mass": Style("line", "ink", width=1.7, exact=True),
    "exact now": Style("points", "orange", width=2, shape="hoop", size=5, exact=True),
    "slice": Style("line", "orange", 0.6, width=1),
    "conditional": Style("area", "orange", 0.24, width=1.3, outlined=True),
    "passing conditional": Style("area", "orange", 0.24, outlined=True, until=LAST_UPDATE),
    "update": Style("arrow", "ink", width=2.2),
    "drawn": Style("points", "orange", width=2.2, shape="hoop", size=5),
    "labelled": Style("points", "pink", 0.85, shape="dot", size=2.8, lags=True),
    "labelled bars": Style("area", "pink", 0.5, top=False, lags=True),
    "state": Style("area", "deep", 0.13, width=1.3, top=False, outlined=True),
    "transition": Style("line", "muted", width=1.3, top=False),
    "transition head": Style("arrow", "muted", width=2, top=False),
    "chance": Style("text", "ink", align="center"),
    "hop": Style("line", "orange", 0.55, width=6, top=False, span=(0.1, 0.5)),
    "token": Style("mover", "orange", shape="disc", size=8, span=(0.5, 0.9)),
    "highlight": Style("area", "orange", 0.17, top=False),
    "row name": Style("text", "ink", align="left", columns=TABLE_LETTERS),
    "row figure": Style("text", "ink", align="right", columns=TABLE_LETTERS),
    "code": Style("text", "ink", font="mono", align="left", columns=1),
    "value": Style("text", "ink", font="bold", align="right", columns=1),
    "answer": Style("text", "ink", font="bold", align="right", columns=1, span=(VERDICT, VERDICT)),
}
