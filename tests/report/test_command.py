import json
import sys
from html.parser import HTMLParser

import pytest

from rea_env.cli.main import run as run_command
from tests.folders import write_folder
from tests.report import pets
from tests.runtime.entries import entry

MARKUP = '</style></title><script>alert(1)</script><img src="x">\x1b[31m\u202e\ud800'


@pytest.fixture
def run(capsys, monkeypatch):
    def run(*words, terminal=False):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
        monkeypatch.setenv("NO_COLOR", "1")
        return run_command([str(word) for word in words]), *capsys.readouterr()

    return run


@pytest.fixture
def capture(tmp_path):
    return pets.save(tmp_path, [*pets.READS, pets.CREATE])


@pytest.fixture
def marked_up(tmp_path):
    """Markup in a field's name, in a value, and in a query."""
    made = {"id": 3, MARKUP: MARKUP}
    entries = [
        entry("GET /api/pets?q=<b>", [{"id": 1, MARKUP: "a"}, {"id": 2, MARKUP: "b"}]),
        entry("POST /api/pets", made, status=201, sent={MARKUP: MARKUP}),
        entry("GET /api/pets/3", made),
    ]
    return pets.save(tmp_path, entries)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def test_a_terminal_gets_each_tool_and_what_to_record(run, capture):
    status, printed, _ = run("report", capture, terminal=True)
    assert status == 0
    assert "withheld  post_pets" in printed
    assert "5 tools on http://app.test: 4 from the state, 0 replayed, 1 withheld." in printed
    assert "1. After POST /api/pets" in printed
    assert printed.endswith("--explain post_pets\n")


def test_the_view_holds_the_same_as_the_report(run, capture):
    report = json.loads(run("report", capture)[1])
    view = json.loads(run("view", capture, "--kind", "environment-coverage")[1])["normalized_result"]
    assert report["summary"] == {"state": 4, "replay": 0, "withheld": 1}
    assert {name: view[name] for name in report} == report


def test_the_page_is_self_contained_and_its_links_lead_somewhere(run, capture, tmp_path):
    assert run("report", capture, "--html", tmp_path / "report.html")[0] == 0
    elements = Page(tmp_path / "report.html").elements
    links = {attrs[name] for _, attrs in elements for name in ("href", "src") if name in attrs}
    assert links
    assert links <= {f"#{attrs['id']}" for _, attrs in elements if "id" in attrs}


def test_captured_markup_stays_text_on_the_page(run, marked_up, tmp_path):
    assert run("report", marked_up, "--html", tmp_path / "report.html")[0] == 0
    page = Page(tmp_path / "report.html")
    assert not {"script", "img"} & {tag for tag, _ in page.elements}
    assert '<script>alert(1)</script><img src="x">\\u001b[31m\\u202e' in page.text


def test_captured_controls_stay_text_on_a_terminal(run, marked_up):
    _, printed, _ = run("report", marked_up, "--explain", "post_pets", terminal=True)
    assert "\\u001b[31m" in printed
    assert "\x1b[31m" not in printed


def test_the_page_never_replaces_the_capture(run, capture):
    before = capture.read_bytes()
    status, _, errors = run("report", capture, "--html", capture)
    assert (status, capture.read_bytes()) == (1, before)
    assert "would overwrite" in errors


def test_a_page_that_cannot_be_written_is_an_error(run, capture, tmp_path):
    status, _, errors = run("report", capture, "--html", tmp_path / "absent" / "report.html")
    assert status == 1
    assert "cannot be written" in errors


def test_several_recordings_make_one_report(run, tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "b").mkdir()
    reads = pets.save(tmp_path / "a", pets.READS)
    more = pets.save(tmp_path / "b", [entry("GET /api/toys", [{"id": 1}, {"id": 2}])])
    _, out, _ = run("report", reads, more)
    assert {"get_pets", "get_toys"} <= {tool["name"] for tool in json.loads(out)["tools"]}
    assert f"{reads} {more} --explain" in run("report", reads, more, terminal=True)[1]


def test_a_folders_handlers_are_reported(run, tmp_path):
    code = """
        app = App()

        @app.post("/api/pets", status=201)
        def adopt(call):
            return call.json

        @app.get("/api/hours")
        def hours(call):
            return {"opens": 9}
    """
    folder = write_folder(tmp_path / "env", code, recording=[*pets.READS, pets.CREATE])
    status, out, _ = run("report", folder, "--html", tmp_path / "page.html")
    tools = {tool["name"]: tool for tool in json.loads(out)["tools"]}
    assert status == 0 and "post_pets" not in tools
    assert [(tools[name]["answers"], tools[name]["writes"]) for name in ("adopt", "hours")] == [
        ("state", True),
        ("state", False),
    ]
    assert "A handler answers it" in run("report", folder, "--explain", "adopt", terminal=True)[1]
