"""One chart a file. Exported here, it can be shown live, in a still and in every export."""

from collections.abc import Sequence

from mcmc_widgets.base.arguments import suggestion
from mcmc_widgets.view.charts.chart import Chart
from mcmc_widgets.view.charts.code import CodeChart
from mcmc_widgets.view.charts.discrete.lattice import LatticeChart
from mcmc_widgets.view.charts.discrete.states import StatesChart
from mcmc_widgets.view.charts.draws.autocorrelation import AutocorrelationChart
from mcmc_widgets.view.charts.draws.estimate import EstimateChart
from mcmc_widgets.view.charts.draws.overview import OverviewChart
from mcmc_widgets.view.charts.draws.pairs import PairsChart
from mcmc_widgets.view.charts.draws.weights import WeightsChart
from mcmc_widgets.view.charts.dynamics.energy import EnergyChart
from mcmc_widgets.view.charts.dynamics.phase import PhaseChart
from mcmc_widgets.view.charts.dynamics.sampler_view import SamplerViewChart
from mcmc_widgets.view.charts.dynamics.surface import SurfaceChart
from mcmc_widgets.view.charts.fit import FitChart
from mcmc_widgets.view.charts.posterior import PosteriorChart
from mcmc_widgets.view.charts.progress import ProgressChart
from mcmc_widgets.view.charts.trace import TraceChart
from mcmc_widgets.view.projection import Projection

CHARTS: dict[str, type[Chart]] = {
    chart.name: chart
    for chart in (
        PosteriorChart,
        StatesChart,
        LatticeChart,
        FitChart,
        TraceChart,
        WeightsChart,
        ProgressChart,
        CodeChart,
        OverviewChart,
        PairsChart,
        AutocorrelationChart,
        EstimateChart,
        EnergyChart,
        PhaseChart,
        SamplerViewChart,
        SurfaceChart,
    )
}


def charts_named(names: str | Sequence[str], projection: Projection) -> list[Chart]:
    """Return the charts in the order given, but with the main chart first."""
    names = list(dict.fromkeys([names] if isinstance(names, str) else names))
    if not names:
        raise ValueError(f"charts is empty. {suggestion('', CHARTS)}")
    for name in (name for name in names if name not in CHARTS):
        raise ValueError(f"charts has {name!r}, which is not a chart. {suggestion(name, CHARTS)}")
    names.sort(key=lambda name: PosteriorChart.name not in (name, *CHARTS[name].replaces))
    return [CHARTS[name](projection) for name in names]
