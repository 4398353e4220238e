"""A real `diagnostat app`, and what a user does in its pages."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from diagnostat.app.runs import FOLDER_VARIABLE

PATIENCE = 180_000  # milliseconds; kernels may have to compile
_AT_REST = "#continue, #questions, iframe, #stopped, .problem:not([hidden])"


@dataclass
class Server:
    process: subprocess.Popen
    address: str
    folder: Path

    @property
    def origin(self):
        return self.address.partition("/?")[0]

    def folder_of(self, page):
        return self.folder / "runs" / re.search(r"/runs/(\w+)", page.url)[1]

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)


@contextmanager
def serving(folder):
    command = [sys.executable, "-m", "diagnostat", "app", "--no-browser"]
    environment = os.environ | {FOLDER_VARIABLE: str(folder)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.strip() for line in process.stdout if "http://" in line)
            yield Server(process, address, folder)
        finally:
            process.send_signal(signal.SIGTERM)


def alive(processes):
    found = []
    for each in processes:
        with suppress(psutil.NoSuchProcess):
            found += [each] * (each.is_running() and each.status() != psutil.STATUS_ZOMBIE)
    return found


def press(page, selector):
    with page.expect_navigation():
        page.click(selector)


def settle(page):
    """Wait until the page shows something other than progress."""
    page.wait_for_selector(_AT_REST, timeout=PATIENCE)
    page.wait_for_load_state()


def open_table(page, path):
    with page.expect_navigation():
        page.set_input_files("#table", path)
    settle(page)


def choose_goal(page, goal):
    press(page, "#continue, #another")
    press(page, f"#{goal}")


def fill_in(page, **values):
    """Columns and choices are given as the page shows them."""
    page.evaluate("document.querySelectorAll('.fold').forEach((fold) => (fold.open = true))")
    for keyword, value in values.items():
        control = page.locator(f"#{keyword}")
        if isinstance(value, list):
            for label in value:
                control.get_by_label(label, exact=True).click()
        elif isinstance(value, bool):
            control.set_checked(value)
        elif isinstance(value, Path):
            control.set_input_files(value)
        elif control.evaluate("(control) => control.tagName") == "SELECT":
            control.select_option(label=value)
        else:
            control.fill(str(value))


def run(page, **values):
    fill_in(page, **values)
    press(page, "#run")
    settle(page)


def answer(page, *labels):
    for label in labels:
        page.get_by_label(label).check()
    press(page, "#answer")
    settle(page)
