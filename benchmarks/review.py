"""How long the review's pages take in Chromium, with 1,000 synthetic drives and 10,000 alerts."""

import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
from playwright.sync_api import Page, sync_playwright
from tabulate import tabulate

from litefat_ros.recordings.results.drive import CAUSE_LABELS, DriveResult, StoredEvent
from litefat_ros.recordings.results.storage import write_drive
from litefat_ros.review.database import Review, StoredReview
from litefat_ros.review.fleet import Fleet

DRIVE_COUNT, ALERTS_PER_DRIVE, DRIVER_COUNT, REPETITION_COUNT = 1000, 10, 40, 7
FIRST_EPOCH_S, PERIOD_S = 1_790_000_000, 12 * 7 * 86400


def write_results(directory: Path) -> None:
    """Write the drives, and a verdict for every second alert."""
    generator = random.Random(0)
    for index in range(DRIVE_COUNT):
        duration_s = generator.uniform(1800, 14400)
        events = [
            StoredEvent(
                generator.choice(CAUSE_LABELS),
                generator.choice(("notice", "warning", "critical")),
                start_s,
                start_s + generator.uniform(1, 6),
                start_s + 1,
            )
            for start_s in sorted(generator.uniform(10, duration_s - 20) for _ in range(ALERTS_PER_DRIVE))
        ]
        samples = [
            (event.start_s + step / 10, generator.random(), 0.0, 0.0, 20.0)
            for event in events
            for step in range(-90, 90)
        ]
        totals = {"duration_s": duration_s, "watched_share": generator.uniform(0.9, 1)}
        name, epoch_s = (
            f"driver{index % DRIVER_COUNT:02}/{index}.mp4",
            FIRST_EPOCH_S + PERIOD_S * generator.random(),
        )
        write_drive(directory, DriveResult(name, totals, events, epoch_s=epoch_s), samples)
    fleet = Fleet(directory)
    alerts = fleet.read_snapshot().alerts[::2]
    with fleet.database.open_transaction(is_write=True) as transaction:
        for alert in alerts:
            review = Review(generator.choice(("confirmed", "rejected")))
            transaction.append_review(
                StoredReview(alert.alert_id, alert.drive_id, alert.drive, alert.event, review)
            )


def get_total_cpu_time() -> float:
    """Return the CPU time of the server, the browser and Playwright's driver."""
    total_s = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total_s += sum(process.cpu_times()[:4])  # includes its children that have ended
    return total_s


def measure_pages(page: Page, url: str) -> list[tuple[str, float, float, float]]:
    """Return each action's median and maximum duration until its result is in the page, and its CPU time."""

    def open_inbox() -> None:
        page.goto(url)
        page.wait_for_selector("#plot-eyes", state="attached")

    def change_list(change: Callable[[], object], selector: str = "#count") -> None:
        previous_text = page.text_content(selector)
        change()
        page.wait_for_function(
            "([selector, text]) => document.querySelector(selector).textContent != text",
            arg=[selector, previous_text],
        )

    actions: dict[str, Callable[[], object]] = {
        "Open the inbox": open_inbox,
        "Filter by verdict": lambda: change_list(lambda: page.select_option("[name=verdict]", "unreviewed")),
        "Confirm and move on": lambda: change_list(lambda: page.keyboard.press("c"), "#facts"),
        "Filter by date": lambda: change_list(lambda: page.fill("[name=from]", "2026-11-01")),
        "Filter by driver": lambda: change_list(lambda: page.select_option("[name=driver]", "driver07")),
        "Open the fleet's page": lambda: page.goto(f"{url}fleet"),
        "Open a driver's page": lambda: page.goto(f"{url}driver?name=driver07"),
    }
    durations_s: dict[str, list[float]] = {name: [] for name in actions}
    cpu_times_s: dict[str, list[float]] = {name: [] for name in actions}
    for _ in range(REPETITION_COUNT):
        for name, run_action in actions.items():
            start_cpu_time_s, start_time_s = get_total_cpu_time(), time.perf_counter()
            run_action()
            durations_s[name].append(time.perf_counter() - start_time_s)
            cpu_times_s[name].append(get_total_cpu_time() - start_cpu_time_s)
    return [
        (name, statistics.median(values), max(values), statistics.median(cpu_times_s[name]))
        for name, values in durations_s.items()
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        write_results(Path(directory))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        command = [sys.executable, "-m", "litefat_ros.cli.main", "review", directory]
        start_time_s = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                url = next(line for line in server.stdout if line.startswith("http")).strip()
                print(f"The command prints its address after {time.perf_counter() - start_time_s:.2f} s.")
                rows = measure_pages(browser.new_page(), url)
            finally:
                server.terminate()
    print(tabulate(rows, ("Action", "Median (s)", "Maximum (s)", "Median CPU (s)"), "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
