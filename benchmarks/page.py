"""Opening and searching a report of the paper's size in Chromium, against a small one.

python benchmarks/page.py DATA. The generations are the test set's gold, partly spoiled.
"""

import logging
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from playwright.sync_api import sync_playwright
from reporting import store_study

# With four formats, 12 and 504 runs of 250 documents. The paper has 498.
SYSTEMS, SEEDS, REPEATS = (1, 42), range(3), 3
CONTRASTS = [{"a": "mjson", "b": "tsv"}, {"a": "ojson", "b": "ixml"}]
_PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
# Milliseconds from an action in the page until its result is drawn.
_TIMED = f"""async ([selector, value, event]) => {{
    const control = document.querySelector(selector), start = performance.now();
    if (event === "click") control.click();
    else Object.assign(control, {{value}}).dispatchEvent(new Event(event));
    await {_PAINTED};
    await {_PAINTED};
    return performance.now() - start;
}}"""
_ACTIONS = {
    "open Documents": ["nav a[href^='#documents']", "", "click"],
    "filter by route": ["#filter", "omitted", "change"],
    "search two runs": ["#search", "biopsia", "input"],
    "search every run": ["#matching-runs summary", "", "click"],
}


def milliseconds(browser: Any, report: Path) -> dict[str, float]:
    page, started = browser.new_page(), time.perf_counter()
    page.goto(report.as_uri())
    page.evaluate(_PAINTED)
    times = {"open": 1000 * (time.perf_counter() - started)}
    for name, action in _ACTIONS.items():
        if page.locator(action[0]).count():
            times[name] = page.evaluate(_TIMED, action)
    page.close()
    return times


def main(data: str) -> None:
    logging.getLogger("spanref").setLevel(logging.ERROR)
    for systems in SYSTEMS:
        with tempfile.TemporaryDirectory() as folder:
            out = store_study(data, Path(folder), systems, SEEDS, contrasts=CONTRASTS)
            with sync_playwright() as driver:
                browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
                tries = [milliseconds(browser, out / "report.html") for _ in range(REPEATS)]
            times = (f"{key} {median(found[key] for found in tries):.0f}" for key in tries[0])
            size = (out / "report.html").stat().st_size / 1e6
            print(f"{systems} systems: {size:.1f} MB; ms to {', '.join(times)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
