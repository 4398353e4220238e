"""The app through Flask's test client, with each run done at once in this process."""

import io
import re
import zipfile
from html.parser import HTMLParser
from unittest.mock import Mock, patch

import pandas as pd
from werkzeug.http import parse_options_header

from diagnostat.app.runs import Runs
from diagnostat.app.server import create_app
from diagnostat.app.views.context import Services
from diagnostat.app.work import job
from diagnostat.app.workers import Workers
from diagnostat.cli.commands.app import command_line
from diagnostat.runtime.progress import Tracker

QUICK = {"models": "short", "folds": 2, "repeats": 1, "bootstraps": 0, "n_jobs": 1}
QUICK |= {"importance": []}


class Form(HTMLParser):
    """What a browser would send of a page's form, if the user touched nothing."""

    def __init__(self, page):
        super().__init__()
        self.values, self._name, self._in_area = {}, None, False
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self._in_area = tag == "textarea"
        if tag in ("select", "textarea", "input"):
            self._name = given.get("name")
        is_typed = tag == "input" and given["type"] in ("hidden", "text", "number")
        if is_typed or "checked" in given or "selected" in given:
            self.values.setdefault(self._name, []).append(given.get("value", "on"))

    def handle_data(self, data):
        if self._in_area:
            self.values[self._name] = [data]

    def handle_endtag(self, tag):
        self._in_area = False


class InProcess(Workers):
    def _take(self):
        return Mock()

    def _keep_spare(self, child=None):
        pass

    def _follow(self, run, worker):
        with patch.object(job, "keep_temporary_files_in"):
            return job._attempt(run, Tracker())


def upload(table, name):
    is_frame = isinstance(table, pd.DataFrame)
    return io.BytesIO(table.to_csv(index=False).encode() if is_frame else table), name


class Visitor:
    def __init__(self, folder):
        self.runs = Runs(folder)
        app = create_app(Services(self.runs, InProcess(self.runs), command_line), "token", 8123)
        app.config.update(SERVER_NAME="127.0.0.1:8123", TESTING=True)
        self.client = app.test_client()
        self.client.get("/?token=token")

    def post(self, address, **form):
        """The run that the form leads to, once it is at rest."""
        response = self.client.post(address, data=form)
        assert response.status_code == 303, response.text
        run = self.runs.get(re.search(r"/runs/(\w+)", response.location)[1])
        self.runs.wait(run, 600)
        run = self.runs.get(run.id)
        assert run.state != "failed", run.details
        return run

    def open(self, table, name, model=None):
        if model is None:
            return self.post("/table", table=upload(table, name))
        return self.post("/model", table=upload(table, name), saved=model.id)

    def page(self, run, rest=""):
        response = self.client.get(f"/runs/{run.id}{rest}", follow_redirects=True)
        assert response.status_code == 200
        return response.text

    def submit(self, run, goal, **changes):
        """Send the goal's form as the page fills it in, but for these changes."""
        names = [column["name"] for column in run.preview()["columns"]]
        changes |= {key: names.index(changes[key]) for key in ("outcome", "time") if key in changes}
        form = Form(self.page(run, f"/options?goal={goal}")).values | changes
        return self.post(f"/runs/{run.id}/options?goal={goal}", **form)

    def answer(self, run, *labels):
        """Choose, for each question, the first choice that has these words."""
        assert run.state == "asked", run.error
        chosen = {}
        for number, (question, words) in enumerate(zip(run.questions, labels, strict=True)):
            offered = [choice["label"]["en"] for choice in question["choices"]]
            fitting = [k for k, label in enumerate(offered) if words in label]
            assert fitting, offered
            chosen[f"question{number}"] = fitting[0]
        return self.post(f"/runs/{run.id}/answers", round=str(run.started), **chosen)

    def download(self, address):
        """The name that the browser would save it under, and its bytes."""
        with self.client.get(address) as response:
            assert response.status_code == 200
            _, header = parse_options_header(response.headers["Content-Disposition"])
            return header["filename"], response.data

    def links(self, run, section):
        """The addresses in one list of a result's page."""
        found = re.search(rf'(?s)id="{section}">(.*?)</ul>', self.page(run))
        return re.findall(r'href="([^"]+)"', found[1]) if found else []

    def facts(self, run):
        return dict(re.findall(r"<dt>(.*?)</dt><dd>(.*?)</dd>", self.page(run)))


def contents(name, data):
    """Each file's name and bytes, from within zip files and Word files too."""
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return {name: data}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = (contents(each, archive.read(each)) for each in archive.namelist())
        return {f"{name}/{key}": value for member in members for key, value in member.items()}
