import nbformat
import pytest

from mcmc_widgets.__main__ import TOUR, main
from tests.notebooks.course import NOTEBOOKS

LESSONS = [notebook.path.name for notebook in NOTEBOOKS]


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


def test_a_file_in_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(SystemExit, match="Cannot copy the lessons into"):
        main([str(tmp_path / "taken"), "--no-launch"])


@pytest.mark.parametrize("option", ["--student", "--nbgrader"])
def test_an_edition_is_made_of_valid_notebooks(option, tmp_path):
    main([str(tmp_path), option, "--no-launch"])
    for name in LESSONS:
        nbformat.validate(nbformat.read(tmp_path / name, 4))


def test_the_two_editions_cannot_be_asked_for_at_once(tmp_path, capsys):
    with pytest.raises(SystemExit):
        main([str(tmp_path), "--student", "--nbgrader"])
    assert "not allowed with" in capsys.readouterr().err


@pytest.mark.parametrize("option", ["--no-launch", "--nbgrader"])
def test_a_student_folder_that_holds_solutions_already_is_an_error(option, tmp_path):
    main([str(tmp_path), option])
    with pytest.raises(SystemExit, match="Solutions remain"):
        main([str(tmp_path), "--student", "--no-launch"])


@pytest.mark.integration
@pytest.mark.parametrize("options", [["--port", "8890"], ["--port=8890"]])
def test_a_port_is_not_taken_for_the_folder(options, tmp_path, monkeypatch):
    pytest.importorskip("jupyterlab")
    launched = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", launched.extend)
    main(options)
    assert [path.name for path in tmp_path.iterdir()] == ["mcmc-lessons"]
    assert "--port=8890" in launched


def test_a_word_that_may_be_the_folder_or_a_value_is_asked_about(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit):
        main(["--log-level", "DEBUG"])
    assert "--log-level=DEBUG" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
