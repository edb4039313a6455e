"""A finite chain as a graph, beside its visits and its stationary masses."""

import math
from collections.abc import Hashable, Iterator

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import number
from mcmc_widgets.graphics.marks import (
    Axis,
    Mark,
    Plot,
    bar_tops,
    pieces,
    spaced_bars,
    spread_evenly,
    xy,
)
from mcmc_widgets.graphics.style import series
from mcmc_widgets.graphics.ticks import margin, ticked
from mcmc_widgets.model.finite_chain import StateSpace
from mcmc_widgets.trace.kinds.finite_chain import state_space
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.charts.chart import Chart
from mcmc_widgets.view.charts.discrete.graph import Graph
from mcmc_widgets.view.kinds import MAX_FOLLOWED
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.moment import Moment

GRAPH, BARS = "states", "visits"
SPLIT = 0.5
"""The share of the card for the graph, or for an image of spins."""
MAX_MOVES, MAX_LABELLED, MAX_NAMED, MAX_DOTS = 300, 32, 30, 1000
"""The most arrows, labelled arrows, named states and dots that are drawn."""
TOPS = (0.025, 0.05, 0.125, 0.25, 0.4, 0.7, 1.0)
"""The tops that the bars' axis may have. There are few, so that it seldom changes."""


class StatesChart(Chart):
    name = "states"
    title = "The states, and the chance of each move"
    height = 2.0
    replaces = ("posterior", "trace")
    is_default = True

    @classmethod
    def unsuited(cls, trace: Trace) -> str:
        finite = isinstance(trace.info.space, StateSpace)
        return "" if finite else "It needs a transition matrix: see markov_chain."

    def key(self, moment: Moment) -> Hashable:
        return _top(moment), _starts(moment).tobytes()

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        graph, walkers = Graph(len(state_space(moment.trace).chain.states)), _walkers(moment)
        across = self.projection.axis(0, 12)._replace(follows=None)
        across = across._replace(low=-0.6, high=graph.size - 0.4)
        top = _top(moment)
        up = ticked(-0.025 * top, 1.04 * top, walkers.measure, 7)
        left = ((0, 0.3), (0, 0), (SPLIT, 0), (1, -0.3))
        right = ((SPLIT, 1.5 + margin(up)), (0.06, 0), (1, -1), (0.97, -3.0))
        plots = [
            Plot(GRAPH, left, Axis(*graph.limits[0]), Axis(*graph.limits[1]), False, aspect=1),
            Plot(BARS, right, across, up, framed=False),
        ]
        return plots, [Moves(graph), walkers(graph), Names(graph)]


class GraphLayer(Layer):
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.edges: Vector = np.linspace(-0.5, graph.size - 0.5, graph.size + 1)
        """The edges of the bars."""


class Moves(GraphLayer):
    """The states' circles, the arrows between them, and the stationary masses."""

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        graph, chain = self.graph, state_space(moment.trace).chain
        yield Mark(GRAPH, "state", pieces([graph.circle(k) for k in range(graph.size)]))
        moves = np.argwhere(chain.matrix > 0)
        moves = moves[np.argsort(-chain.matrix[chain.matrix > 0], kind="stable")[:MAX_MOVES]]
        for tail, head in moves.tolist():
            curve = graph.move(tail, head)
            yield Mark(GRAPH, "transition", curve[:-1])
            yield Mark(GRAPH, "transition head", graph.tip(curve))
        for tail, head in moves.tolist() if len(moves) <= MAX_LABELLED else ():
            chance = number(chain.matrix[tail, head])
            yield Mark(GRAPH, "chance", graph.label(tail, head)[None], text=chance)
        if (left_out := np.count_nonzero(chain.matrix) - len(moves)) > 0:
            corner = xy(graph.limits[0, 0], graph.limits[1, 1])
            yield Mark(GRAPH, "note", corner, text=f"{left_out:,} less likely moves not drawn")
        tops = bar_tops(self.edges, chain.stationary(_starts(moment)))
        yield Mark(BARS, "exact mass", tops, text="stationary")


class Names(GraphLayer):
    """The names of the states, drawn over anything else in their circles."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        states = state_space(moment.trace).chain.states
        for state, name in enumerate(states if len(states) <= MAX_NAMED else ()):
            yield Mark(GRAPH, "tag", self.graph.inside(state, -0.3j), text=name)


class Tokens(GraphLayer):
    """A token for each of a few chains, and the share of their visits that each state has had."""

    measure = "share of visits"

    @staticmethod
    def shares(moment: Moment) -> Vector:
        return state_space(moment.trace).shares(moment.trace["position"][:, moment.first + 1 :])

    def current(self, moment: Moment) -> Iterator[Mark]:
        yield Mark(BARS, "histogram", spaced_bars(self.edges, self.shares(moment)), text="visits")
        hops = moment.trace["position"][:, -2:, 0].astype(int)[:, [0, -1]]
        if moment.step and moment.slow:
            yield Mark(GRAPH, "hop", self.graph.move(*hops[0]), text="this move")
        for chain, hop in enumerate(hops):
            seat = 0.5j * np.exp(-2j * math.pi * chain / max(len(hops), 5))
            colour = series(moment.colour + chain) if len(hops) > 1 else ""
            yield Mark(GRAPH, "token", self.graph.inside(hop, seat), colour)


class Crowd(GraphLayer):
    """A dot for each of many chains, and their distribution now beside the exact one."""

    measure = "share of chains"

    @staticmethod
    def shares(moment: Moment) -> Vector:
        return state_space(moment.trace).shares(moment.trace["position"][:, -1])

    def current(self, moment: Moment) -> Iterator[Mark]:
        bars = spaced_bars(self.edges, self.shares(moment))
        yield Mark(BARS, "histogram", bars, text="chains, now")
        exact = state_space(moment.trace).chain.distribution(_starts(moment), moment.step)
        yield Mark(BARS, "exact now", xy(self.edges[1:] - 0.5, exact), text="exact, at this step")
        # Each chain keeps a seat of its own above every name.
        now = moment.trace["position"][:MAX_DOTS, -1, 0].astype(int)
        area, angle = spread_evenly(np.arange(1, len(now) + 1)).T
        seats = 0.92 * np.sqrt(area) * np.exp(1j * math.pi * angle)
        yield Mark(GRAPH, "draws", self.graph.inside(now, seats))


def _walkers(moment: Moment) -> type[Tokens | Crowd]:
    return Crowd if moment.trace.chains > MAX_FOLLOWED else Tokens


def _starts(moment: Moment) -> Vector:
    return state_space(moment.trace).shares(moment.trace["position"][:, 0])


def _top(moment: Moment) -> float:
    stationary = state_space(moment.trace).chain.stationary(_starts(moment))
    highest = max(1.25 * stationary.max(), _walkers(moment).shares(moment).max())
    return next((top for top in TOPS if top >= highest), 1.0)
