"""What a chart draws, as marks."""

import numpy as np

import mcmc_widgets as mw


def shown(chart, target, sampler, steps, **options):
    explorer = mw.explore(target, sampler, charts=[chart], seed=3, **options)
    explorer.advance(steps)
    return explorer


def drawing_of(explorer, step=None, speed=0):
    step = explorer.step if step is None else step
    drawing = explorer._animation.frame(None, step, speed=speed).drawings[0]
    explorer._animation.panels[0].raise_failure()
    return drawing


def marks_of(explorer, *roles, **when):
    drawing = drawing_of(explorer, **when)
    return [mark for mark in (*drawing.lasting, *drawing.marks) if mark.role in roles]


def points_of(explorer, role, **when):
    return np.concatenate([mark.points for mark in marks_of(explorer, role, **when)])
