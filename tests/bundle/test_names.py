import pytest

from rea_env.bundle.names import check_environment_name, task_names
from rea_env.errors import InvalidRequest


@pytest.mark.parametrize("name", ["a", "127-0-0-1-8080", "my-app", "console", "com10", "con-1", "a" * 128])
def test_portable_names_pass(name):
    assert check_environment_name(name) is None


@pytest.mark.parametrize(
    "name",
    [
        "",
        "App",
        "a_b",
        "a b",
        "-a",
        "a-",
        "a--b",
        "..",
        "a/b",
        'a"',
        "a\n",
        "é",
        "٣",
        "a" * 129,
        "con",
        "com1",
        "lpt9",
    ],
)
def test_other_names_are_refused(name):
    with pytest.raises(InvalidRequest) as refusal:
        check_environment_name(name)
    assert refusal.value.details["issues"][0]["path"] == ["name"]
    assert str(refusal.value).isprintable()


def test_every_task_id_gets_its_own_portable_name():
    names = {
        "create-book_7": "create-book_7",
        "smoke": "smoke-2",
        "../up": "up",
        "UP": "UP-2",
        "up-2": "up-2-2",
        "a__b_": "a-b",
        "NUL": "NUL-2",
        "日本": "task",
        "x" * 300: "x" * 128,
    }
    assert task_names(names, reserved=["smoke"]) == list(names.values())
