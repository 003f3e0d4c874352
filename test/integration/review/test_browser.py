"""`litefat analyze` and `litefat review` end to end, in headless Chromium."""

import shutil
from pathlib import Path

import pytest
from pytest import approx
from support import bags, scenes
from support.results import create_event, parse_csv, save_drive, start_server

from litefat_ros.cli.main import main

for module_name in "flask", "distributed":
    pytest.importorskip(module_name, reason="the review and fleet extras are not installed")
sync_api = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
expect = sync_api.expect
expect.set_options(timeout=30_000)

DRIVER = "<img src=x>ann"


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """A page on which an uncaught exception or a blocked resource fails the test."""
    errors = []
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.on("weberror", lambda error: errors.append(error.error))
        context.on(
            "console", lambda message: "Security Policy" in message.text and errors.append(message.text)
        )
        yield context.new_page()
    assert errors == []


@pytest.fixture(scope="module")
def analyzed_directory(tmp_path_factory):
    """A bag with a yawn, a closure from 7 to 9 s, a speed of 72 km/h and a position, and its results."""
    directory = tmp_path_factory.mktemp("fleet")
    records = bags.create_jpeg_records(scenes.make_drowsy_frames()[: 9 * scenes.FPS])
    for index in range(18):
        time_s, vector = index / 2, bags.create_message("geometry_msgs/msg/Vector3", x=20.0, y=0.0, z=0.0)
        twist = bags.create_message("geometry_msgs/msg/Twist", linear=vector, angular=vector)
        speed = bags.create_message("geometry_msgs/msg/TwistStamped", bags.EPOCH_S + time_s, twist=twist)
        records += (
            ("/speed", time_s, speed),
            ("/fix", time_s, bags.create_fix(time_s, 48.0 + index // 10, -3.5)),
        )
    (directory / "archive" / DRIVER).mkdir(parents=True)
    bags.write_records(
        directory / "archive" / DRIVER / "my #1", sorted(records, key=lambda record: record[1])
    )
    arguments = directory / "archive", "--out", directory / "results", "--clips", directory / "clips"
    assert main(["analyze", *map(str, arguments), "--speed-topic", "/speed"]) == 0
    return directory


@pytest.fixture
def results(analyzed_directory, tmp_path):
    return shutil.copytree(analyzed_directory / "results", tmp_path / "results")


def wait_for_video(page, condition):
    video = page.locator("video").element_handle()
    page.wait_for_function(f"video => {condition}", arg=video)


def press_keys(page, keys, expected_message):
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("#toast")).to_contain_text(expected_message)


def download_file(page, link_text):
    with page.expect_download() as download:
        page.get_by_text(link_text).click()
    return Path(download.value.path())


def test_clip_plays_and_seeks_and_plots_follow(page, results):
    with start_server(results) as url:
        page.goto(url)
        expect(page.locator("#title")).to_have_text("Eyes closed, warning")
        expect(page.locator("#facts")).to_contain_text("72 km/h · position 49.00000, -3.50000")
        expect(page.locator("#facts a")).to_have_text(DRIVER)
        wait_for_video(
            page, "video.currentTime > 0.3 && video.getVideoPlaybackQuality().totalVideoFrames > 0"
        )
        page.locator("video").evaluate("video => video.pause()")
        page.locator("#plot-eyes .event").click()  # at the middle of the closure
        wait_for_video(page, "!video.seeking && Math.abs(video.currentTime - 5) < 0.5")
        expect(page.locator("#plot-speed output")).to_have_text("72 km/h")
        page.wait_for_function("() => parseInt(document.querySelector('#plot-eyes output').value) < 50")
        page.keyboard.press("ArrowLeft")
        page.keyboard.press("ArrowLeft")
        page.wait_for_function("() => parseInt(document.querySelector('#plot-eyes output').value) > 80")
        assert page.locator("video").evaluate("video => video.currentTime") == approx(3, abs=0.5)

        page.set_viewport_size({"width": 360, "height": 740})
        for link_name in "Inbox", "Fleet", DRIVER:
            page.get_by_role("link", name=link_name, exact=True).click()
            page.wait_for_selector("#plot-eyes" if link_name == "Inbox" else "#causes")
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            assert page.locator("img").count() == 0


def test_keyboard_verdicts_survive_kill_and_are_read_by_evaluate(page, results, run_litefat, tmp_path):
    with start_server(results) as url:
        page.goto(url)
        expect(page.locator("#count")).to_contain_text("2 of 2")
        page.keyboard.press("n")
        page.keyboard.type("=<b>crux")
        press_keys(page, ["Enter"], "Note saved")
        press_keys(page, "cr", "Yawning: Rejected. That was the last")
        press_keys(page, "u", "Undone")
        expect(page.locator("#verdict")).to_have_text("Unreviewed")
        press_keys(page, ["e", "t", "Enter"], "Confirmed as: Talking")
        page.keyboard.press("d")
        page.keyboard.type("Bea")
        press_keys(page, ["Enter"], "belongs to Bea")
    press_keys(page, "r", "Not saved. The server does not answer")
    expect(page.locator("#verdict")).to_have_text("Confirmed as: Talking")

    with start_server(results) as url:
        page.goto(f"{url}?driver=Bea&verdict=confirmed")
        expect(page.locator("#note")).to_have_value("=<b>crux")
        rows = parse_csv(download_file(page, "these alerts").read_text())
        assert [(row["driver"], row["verdict"], row["corrected_cause"], row["note"]) for row in rows] == [
            ("Bea", "confirmed", "", "'=<b>crux"),
            ("Bea", "confirmed", "talking", ""),
        ]
        labels_path = shutil.copy(download_file(page, "all verdicts"), tmp_path / "verdicts.csv")
        page.select_option("[name=verdict]", "unreviewed")
        expect(page.locator("#no-matches")).to_be_visible()
        page.goto(f"{url}driver?name=Bea")
        expect(page.locator(".totals")).to_contain_text("100%confirmed, of 2 reviewed")
        page.check("#select-all")
        page.get_by_role("button", name="Reassign").click()
        expect(page.locator("#drivers a")).to_have_text(DRIVER)

    (tmp_path / "new.yaml").write_text("/**:\n  ros__parameters:\n    eyes_closed_warning_s: 2.9\n")
    status, output, errors = run_litefat(
        "evaluate", labels_path, "--config", tmp_path / "new.yaml", "--out", tmp_path / "scores"
    )
    assert status == 0 and "1 of 2 would be lost" in output, output + errors


def test_second_tab_cannot_overwrite_unseen_verdict(page, tmp_path):
    with start_server(tmp_path) as url:
        page.goto(url)
        expect(page.locator("#no-results")).to_contain_text("litefat analyze")
        save_drive(tmp_path, "ann/a.mp4", create_event(10))
        other_page = page.context.new_page()
        for tab in page, other_page:
            tab.goto(url)
            expect(tab.locator("[data-clip-state=not_requested]")).to_be_visible()
        press_keys(page, "c", "Confirmed")
        press_keys(other_page, "r", "changed in another tab. It is now: Confirmed")
        press_keys(other_page, "r", "Rejected")
        page.reload()
        expect(page.locator("#verdict")).to_have_text("Rejected")


@pytest.mark.parametrize("name", ["fleet.html", f"{DRIVER}/my #1.html"])
def test_static_report_plays_clip_without_other_files(page, results, tmp_path, name):
    page.goto(shutil.copy(results / name, tmp_path / "sent.html").as_uri())
    expect(page.locator("figcaption").first).to_contain_text("Eyes closed: warning, 2.0 s, 72 km/h")
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator("video").evaluate("video => { video.currentTime = 3; return video.play() }")
    wait_for_video(page, "video.currentTime > 3.2")
