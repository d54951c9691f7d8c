"""Saving, copying and the narrow layout in Firefox, driven by Mozilla's own client."""

import shutil
import socket

import pytest
from support.needs import needs_program, skip_if_fast
from support.pages import CUT_OFF, OFF_SCREEN


@pytest.fixture
def firefox(tmp_path):
    skip_if_fast("it drives a browser")
    program = needs_program("firefox-esr", "firefox")
    from marionette_driver.marionette import Marionette

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    preferences = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(tmp_path),
        "browser.download.alwaysOpenPanel": False,
        "dom.events.testing.asyncClipboard": True,
        "network.online": False,
    }
    driver = Marionette(
        bin=program, port=port, headless=True, prefs=preferences, gecko_log=str(tmp_path / "log")
    )
    driver.start_session()
    yield driver
    driver.cleanup()


def test_saving_copying_and_the_narrow_layout(firefox, folder, tmp_path):
    from marionette_driver import Wait

    def click(selector):
        firefox.execute_script(
            "arguments[0].scrollIntoView({block: 'center'})",
            [own := firefox.find_element("css selector", selector)],
        )
        own.click()

    firefox.navigate(f"{(folder / 'report.html').as_uri()}#part-1")
    for name in ("tables/scores.csv", "tables/scores.tex", "figures/stages.png"):
        click(f"[data-save='{name}']")
        saved, content = tmp_path / name.rpartition("/")[2], (folder / name).read_bytes()
        Wait(firefox, 20).until(
            lambda _, file=saved, own=content: file.is_file() and file.read_bytes() == own
        )
    click("[data-copy='tables/scores.md']")
    Wait(firefox, 20).until(
        lambda _: firefox.find_element("css selector", "[role=status]").text == "Copied."
    )
    copied = firefox.execute_async_script(
        "navigator.clipboard.readText().then(arguments[0])", sandbox=None
    )
    assert copied == (folder / "tables/scores.md").read_text("utf-8")

    # Its window cannot be so narrow, and a frame can.
    shutil.copy(folder / "report.html", tmp_path)
    (tmp_path / "frame.html").write_text(
        '<iframe src="report.html" width="390" height="700"></iframe>'
    )
    firefox.navigate((tmp_path / "frame.html").as_uri())
    firefox.switch_to_frame(0)
    for tab in ("findings", "part-1", "documents", "methods"):
        click(f"nav a[href^='#{tab}']")
        Wait(firefox, 20).until(lambda _, own=tab: firefox.find_element("id", own).is_displayed())
        checks = firefox.execute_script(f"return [innerWidth, ({CUT_OFF})(), ({OFF_SCREEN})()]")
        assert checks == [390, [], []], tab
