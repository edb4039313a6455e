"""What is refused before anything is fetched. `tests/browser/test_site.py` builds a real site."""

import pytest

from mcmc_widgets.__main__ import main


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("demo.py", "import numpy\nfrom scipy import stats", "line 2, imports scipy"),
        ("demo.py", "def f():\n    import os, pandas.io", "line 2, imports pandas"),
        ("demo.py", "def f(:", "as a Python script"),
        ("index.py", "", "already has a page index.html"),
    ],
)
def test_a_script_that_cannot_be_a_page(name, text, words, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(SystemExit, match=words):
        main([str(tmp_path / "site"), "--site", str(tmp_path / name)])
    assert not (tmp_path / "site").exists()


def test_another_site_is_not_overwritten(tmp_path):
    (tmp_path / "index.html").write_text("my course")
    with pytest.raises(SystemExit, match="another site"):
        main([str(tmp_path), "--site"])
    assert (tmp_path / "index.html").read_text() == "my course"
