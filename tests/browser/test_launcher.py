"""`python -m mcmc_widgets`, as a user runs it, with a stand-in for the browser."""

import sys

import pytest

from mcmc_widgets.__main__ import TOUR
from tests.browser.server import free_port, private_settings, serving


@pytest.mark.browser
def test_the_launcher_opens_the_tour_in_the_users_browser(browser, tmp_path):
    home = tmp_path / "my home"
    home.mkdir()
    asked, stand_in = home / "asked", tmp_path / "stand-in"
    stand_in.write_text(f'#!/bin/sh\nprintf %s "$1" > "{asked}~" && mv "{asked}~" "{asked}"\n')
    stand_in.chmod(0o755)
    port = free_port()
    command = [sys.executable, "-m", "mcmc_widgets", "my lessons", "--port", str(port)]
    environment = private_settings(home) | {"BROWSER": str(stand_in)}
    with serving([*command, "--allow-root", "--ip=127.0.0.1"], home, port, environment):
        page = browser.new_context().new_page()
        for _ in range(300):
            if asked.exists():
                break
            page.wait_for_timeout(100)
        page.goto(asked.read_text())
        page.get_by_role("heading", name="A two-minute tour").first.wait_for(timeout=60_000)
        page.context.close()
    assert (home / "my lessons" / TOUR).exists()
