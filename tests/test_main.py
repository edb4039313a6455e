from pathlib import Path

import pytest

from mcmc_widgets.__main__ import TOUR, main

LESSONS = sorted(path.name for path in (Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))


def test_it_copies_the_course_and_keeps_edits(tmp_path, capsys):
    folder = tmp_path / "my lessons" / "mcmc"
    main([str(folder), "--no-launch"])
    assert sorted(path.name for path in folder.iterdir()) == LESSONS
    (folder / TOUR).write_text("edited")
    (folder / LESSONS[1]).unlink()
    main([str(folder), "--no-launch"])
    assert (folder / TOUR).read_text() == "edited"
    assert (folder / LESSONS[1]).exists()
    assert f"Left {len(LESSONS) - 1} that were there" in capsys.readouterr().out


def test_a_file_in_place_of_the_folder_is_named(tmp_path, capsys):
    (tmp_path / "taken").touch()
    with pytest.raises(SystemExit):
        main([str(tmp_path / "taken"), "--no-launch"])
    assert "Cannot copy the lessons into" in capsys.readouterr().err
