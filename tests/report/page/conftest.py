import os
import shutil

import pytest

# Without these, Chromium calls home in the background.
OFFLINE_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def program():
    """Finds a program. Without it a test is skipped, except in CI, where it fails."""

    def find(name):
        if not (path := shutil.which(name)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"there is no {name} on PATH")
        return path

    return find


# Playwright keeps an event loop running, which must not outlast these tests.
@pytest.fixture(scope="module")
def browser(program):
    from playwright.sync_api import sync_playwright

    chromium = program("chromium")
    with sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=chromium, args=OFFLINE_FLAGS)
        yield launched
        launched.close()


@pytest.fixture
def sent(browser, tmp_path_factory):
    """Opens a study's page alone in an empty folder. It may ask for nothing, and raise nothing."""
    context, complaints = browser.new_context(offline=True), []

    def open_page(folder, width=1280):
        file = tmp_path_factory.mktemp("sent") / "report.html"
        shutil.copy(folder / "report.html", file)
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("request", lambda x: x.url == file.as_uri() or complaints.append(x.url))
        page.on("pageerror", lambda error: complaints.append(error))
        page.goto(file.as_uri())
        return page

    yield open_page
    context.close()
    assert complaints == []


@pytest.fixture(scope="session")
def save():
    """Clicks a page's link to a file, and returns the file as it was saved in a folder."""

    def click(page, name, folder):
        with page.expect_download() as download:
            page.get_by_role("link", name=f"Save {name}").click()
        download.value.save_as(file := folder / download.value.suggested_filename)
        return file

    return click


@pytest.fixture(scope="session")
def write_page():
    """Writes a study's report without its figures, which take most of the time."""

    def write(study, folder):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("beamscout.report.page.writing.named_figures", lambda *_: ())
            study.write(folder)
        return folder

    return write
