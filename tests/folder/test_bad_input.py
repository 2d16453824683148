"""Each fault in a folder is one message, with its file and line."""

import json

import pytest

import rea_env
from tests.folders import write_folder
from tests.runtime.entries import entry

PETS = [
    entry("GET /api/pets?q=a", [{"id": 1, "name": "Rex"}]),
    entry("GET /api/pets/1", {"id": 1, "name": "Rex"}),
]


def fault(path, code="app = App()", **contents):
    return fault_in(write_folder(path, code, recording=PETS, **contents))


def fault_in(path):
    with pytest.raises(rea_env.ReaError) as error:
        rea_env.load(path, require_state=False)
    assert "\n" not in str(error.value)
    return str(error.value).replace(f"{path}/", "")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("app = App()\ndef f(:", "app.py:3: SyntaxError"),
        (
            "app = App()\nimport no_such_module",
            "app.py:3: ModuleNotFoundError: No module named 'no_such_module'. Install",
        ),
        ("app = App()\nraise SystemExit(3)", "app.py:3: SystemExit"),
        (
            'app = App()\n@app.get("/a/{id}")\ndef f(call, idd): ...',
            "app.py:3: the path has no parameter idd",
        ),
        ('app = App()\n@app.get("/a")\ndef f(call): yield', "app.py:3: f yields"),
        ('app = App()\napp.table("/api/pets", key="name")', "app.py:3: /api/pets is a learned type"),
        ("application = App()", "app.py:1: defines no app"),
        (
            'app = App()\n@app.get("/a/{x}")\ndef f(call, x): ...\n@app.get("/a/{y}/")\ndef g(call, y): ...',
            "app.py:5: GET /a/{y}/ has two handlers, g and f at app.py:3",
        ),
        ('app = App()\n@app.get("/a/<int:x>")\ndef f(call, x): ...', "app.py:3: cannot read '<int:x>'"),
        ("app = App()\n@app.get\ndef f(call): ...", "app.py:3: a route is a path"),
        ('app = App()\n@app.get("/a")\ndef f(): ...', "app.py:3: f must take the call first"),
        ('app = App()\n@app.get("/a")\nasync def f(call): ...', "app.py:3: f is async"),
        (
            'app = App()\n@app.get("/a")\ndef get_pets(call): ...',
            "app.py:3: get_pets is the name of the learned tool",
        ),
        (
            'app = App()\n@app.operation("x")\ndef f(call): ...',
            "app.py:3: no recording shows the operation x",
        ),
        ('app = App()\napp.table("a")\napp.table("a")', "app.py:4: the table a is declared at app.py:3"),
        (
            'app = App()\napp.table("/api/pats")',
            "app.py:3: there is no learned type /api/pats (did you mean '/api/pets'",
        ),
        ('app = App()\napp.table("a", rows=[{"id": 1}, {"name": 2}])', "app.py:3: row 2 lacks its key id"),
        (
            'app = App()\napp.table("a", rows=[{"id": 1, "at": {2}}])',
            "app.py:3: row 1 cannot be stored: /at is a set",
        ),
        (
            'app = App()\napp.table("a", rows=[{"id": 1, "n": float("nan")}])',
            "app.py:3: row 1 cannot be stored: /n is nan",
        ),
    ],
)
def test_a_fault_in_the_code(tmp_path, code, message):
    assert fault(tmp_path, code).startswith(message)


def test_a_fault_in_an_imported_file_is_named_there(tmp_path):
    (tmp_path / "helpers.py").write_text("\nvalue = 1 / 0\n")
    assert fault(tmp_path, "import helpers").startswith("helpers.py:2: ZeroDivisionError")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[\n {"id": 1},\n {"name": "x"}\n]', "data/loans.json:3: row 2 lacks its key id"),
        (
            '[\r\n {"id": 1},\r\n\r\n {"id": "1"}]',
            "data/loans.json:4: row 2 has the same key as row 1, at line 2",
        ),
        ('[\n {"id": 1},\n {"id": 2, "n": NaN}]', "data/loans.json:3: not valid JSON: it has a NaN"),
        ('[\n {"id": 1},\n]', "data/loans.json:2: not valid JSON: it has a trailing comma"),
        ('[{"id": 1},\n {"id": 2, "n": 1, "n": 2}]', 'data/loans.json:2: row 2 has the member "n" twice'),
        ('[{"id": 1},\n 7]', "data/loans.json:2: row 2 is not an object"),
        ('[{"id": 1, "_unseen": "a"}]', "data/loans.json:1: row 1 has an _unseen that is no list"),
        ('[{"id": 1, "a": 0, "_unseen": ["A "]}]', "data/loans.json:1: row 1 misspells a in _unseen"),
        ('{"1": {"id": 1}}', "data/loans.json:1: holds a JSON object, not a list"),
        ("", "data/loans.json:1: not valid JSON: it is empty"),
    ],
)
def test_a_fault_in_the_data(tmp_path, text, message):
    write_folder(tmp_path, 'app = App()\napp.table("loans")', recording=PETS)
    (tmp_path / "data" / "loans.json").write_bytes(text.encode())
    assert fault_in(tmp_path).startswith(message)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("\nstrickt = true", "rea-env.toml:3: strickt is not a known setting (did you mean strict?)"),
        ('strict = "yes"', "rea-env.toml:2: strict must be of type boolean"),
        ("name = shop", "rea-env.toml:2: not valid TOML"),
        ('[live]\nurl = "u"\ntoken = "t"', "rea-env.toml:4: live.token is not a known setting"),
        ("[tools.get_pets]\n\nhiden = true", "rea-env.toml:4: tools.get_pets.hiden is not a known setting"),
        ("[tools.get_pats]", "rea-env.toml:2: tools.get_pats names no tool (did you mean get_pets?)"),
        (
            '[tools.get_pets]\nname = "get_pets_by_id"',
            "rea-env.toml:3: tools.get_pets.name is the name of another",
        ),
        ('[tools.get_pets]\nname = "a b"', "rea-env.toml:3: tools.get_pets.name must be up to 64"),
        ("[tools.get_pets.arguments.z]", "rea-env.toml:2: tools.get_pets.arguments.z names no argument"),
        (
            "[tools.get_pets_by_id]\narguments.id.hidden = true",
            "rea-env.toml:3: tools.get_pets_by_id.arguments.id hides",
        ),
        ('[recordings."b.har"]', "rea-env.toml:2: recordings.b.har is not a file in recordings/"),
        (
            '[recordings."session.har"]\ncontinues = "session.har"',
            "rea-env.toml:3: recordings.session.har.continues goes round",
        ),
        ('[users]\na.recorded = "x"\nb.recorded = "x"', "rea-env.toml:4: users.b.recorded is also that of a"),
        (
            "[tools.get_pets.arguments.q]\nhidden = true\nvalue = nan",
            "rea-env.toml:4: tools.get_pets.arguments.q.value is not",
        ),
        ('users = ["mira"]', "rea-env.toml:2: users must be of type object"),
    ],
)
def test_a_fault_in_the_settings(tmp_path, settings, message):
    assert fault(tmp_path, settings=settings).startswith(message)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "# new\nversion = 2\nnovelty = 1",
            "rea-env.toml:2: version is 2, and this release opens up to 1. Upgrade",
        ),
        ("", "rea-env.toml:1: version must be 1"),
    ],
)
def test_the_version_is_judged_first(tmp_path, text, message):
    (write_folder(tmp_path, recording=PETS) / "rea-env.toml").write_text(text)
    assert fault_in(tmp_path).startswith(message)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    write_folder(tmp_path, recording=PETS)
    (tmp_path / "rea-env.toml").write_bytes('version = 1\r\nname = "café"\r\n'.encode(encoding))
    (tmp_path / "data" / "pets.JSON").write_bytes(
        json.dumps([{"id": 5.0, "name": "Zoë"}], ensure_ascii=False).encode(encoding)
    )
    environment = rea_env.load(tmp_path)
    assert environment.name == "café"
    assert environment.episode().request("GET", "/api/pets/5").content == '{"id":5,"name":"Zoë"}'.encode()


def test_a_data_file_without_a_table_is_warned_of(tmp_path):
    environment = rea_env.load(write_folder(tmp_path, recording=PETS, pats=[]))
    assert (
        "pats.json is not read, as there is no table 'pats': did you mean 'pets'?" in environment.warnings[-1]
    )


def test_a_directory_that_is_no_folder(tmp_path):
    assert "rea-env init" in fault_in(tmp_path)
