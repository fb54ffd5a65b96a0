"""The built book, made once for all tests, and a browser to read it in."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def build():
    """Runs `grrnb build` on the book in a folder, and gives the folder of its pages."""

    def run(source, out, *options):
        command = [sys.executable, "-m", "grrnb", "build", "--out", out, *options]
        done = subprocess.run(command, cwd=source, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return out / "html"

    return run


@pytest.fixture(scope="session")
def book(build, tmp_path_factory):
    """The pages of the book at its defaults. GRRNB_TEST_BOOK names a folder that already holds them."""
    if built := os.environ.get("GRRNB_TEST_BOOK"):
        return Path(built).resolve()
    return build(ROOT, tmp_path_factory.mktemp("book"))


@pytest.fixture(scope="session")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Chromium is not on PATH, and these tests read the book in it: apt install chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A desktop-sized tab. A script error, a failed load or a request to another host fails the test."""
    faults = []

    def refuse(route):
        faults.append(f"asked for {route.request.url}")
        route.abort()

    context = browser.new_context(viewport={"width": 1280, "height": 900})
    context.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), refuse)
    tab = context.new_page()
    tab.on("pageerror", lambda error: faults.append(error.message))
    tab.on("console", lambda note: note.type == "error" and faults.append(f"{note.text} {note.location}"))
    yield tab
    context.close()
    assert not faults
