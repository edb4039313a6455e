"""Every example in the manual runs, and the manual covers what the package has."""

import inspect
import re
from pathlib import Path

import pytest

import mcmc_widgets as mw
from mcmc_widgets.diagnostics.finding import Finding
from mcmc_widgets.engine.bound_sampler import BUILT_IN, BoundSampler
from mcmc_widgets.widgets.comparison import Comparison
from mcmc_widgets.widgets.explorer import Explorer

ROOT = Path(__file__).parents[1]
PAGES = {p.name: p for p in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
NEEDS = {"other-libraries.md": ["torch", "pymc", "arviz"]}
MARKS = {"README.md": [], **{name: [pytest.mark.integration] for name in NEEDS}}


def text(name):
    return PAGES[name].read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=MARKS.get(name, [pytest.mark.slow]))
        for name in PAGES
        if "```python" in text(name)
    ],
)
def test_the_examples_run(name, tmp_path, monkeypatch):
    for library in NEEDS.get(name, []):
        pytest.importorskip(library)
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for block in re.findall(r"```python\n(.*?)```", text(name), re.S):
        exec(compile(block, name, "exec"), names)
    assert "mw" in names


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for path, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", text(name)):
        linked = PAGES[name].parent / path
        assert linked.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_reference_has_every_name_and_keyword():
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", text("api.md")))))
    names = {*mw.__all__, *mw.targets.__all__, *mw.samplers.__all__}
    for kind in (mw.Run, mw.Step, Finding, Explorer, Comparison):
        ours = (each for each in kind.__mro__ if each.__module__.startswith("mcmc_widgets"))
        names |= {name for each in ours for name in vars(each) if not name.startswith("_")}
    names |= {name for name in vars(mw.Target) if name.startswith("from_")} - {"from_parts"}
    assert not names - words
    for function in (mw.sample, mw.explore, mw.compare, mw.bayes_update, mw.check_sampler):
        (listed,) = re.findall(
            rf"\| `{function.__name__}\((?:target|data|sampler)(.*?)`", text("api.md")
        )
        keywords = [p for p in list(inspect.signature(function).parameters)[1:] if p != "unknown"]
        assert set(keywords) <= set(re.findall(r"\w+", listed))


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_table_of_samplers_agrees_with_their_declarations(name):
    (row,) = re.findall(rf"^\| `{name}` \|(.*)", text("samplers.md"), re.M)
    gradients, _, accept, settings, *_ = (cell.strip() for cell in row.split("|"))
    method = BoundSampler(BUILT_IN[name], {})
    assert (gradients != "no") == method.declaration.gradient
    assert accept == str(method.declaration.target_accept or "")
    assert all(setting in settings for setting in method.signature)
