"""What a chart draws, as marks."""

import numpy as np

import mcmc_widgets as mw


def shown(chart, target, sampler, steps, **options):
    explorer = mw.explore(target, sampler, charts=[chart], seed=3, **options)
    explorer.advance(steps)
    return explorer


def drawing_of(explorer, step=None, speed=0):
    step = explorer.step if step is None else step
    drawing = explorer.animation.frame(None, step, speed=speed).drawings[0]
    explorer.animation.panels[0].raise_failure()
    return drawing


def kept(lasting, drawing):
    """Return those of the `lasting` marks that are still there once `drawing` has come."""
    blank = {plot.name for plot in drawing.plots if drawing.fresh or plot.card in drawing.renewed}
    return [mark for mark in lasting if mark.plot not in blank]


def marks_of(explorer, *roles, **when):
    drawing = drawing_of(explorer, **when)
    return [mark for mark in (*drawing.lasting, *drawing.marks) if mark.role in roles]


def points_of(explorer, role, **when):
    return np.concatenate([mark.points for mark in marks_of(explorer, role, **when)])
