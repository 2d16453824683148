import json
from dataclasses import dataclass

import pytest

from rea_env.cli.main import run
from tests.explore.shop import THIN, running
from tests.folders import write_folder


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Site:
    """A running shop, with a folder that was recorded from it."""

    def __init__(self, shop, path, capsys):
        self.shop, self.path, self._capsys = shop, path, capsys

    def recorded(self, calls=THIN, code="app = App()", *, restore=True, **contents):
        write_folder(self.path, code, recording=self.shop.record(calls), **contents)
        if restore:
            self.shop.restore()
        return self

    def run(self, *words):
        return Outcome(run([str(word) for word in words]), *self._capsys.readouterr())

    def live(self, command, *words, writes=False, auth=True):
        flags = ["--live", self.shop.url, "--rate", 100_000, "--seed", 1]
        flags += ["--auth", self.shop.auth] * auth + ["--writes", "--reset", self.shop.reset] * writes
        return self.run(command, self.path, *flags, *words)

    def added(self):
        """The entries of each recording that a command has added."""
        paths = sorted(set((self.path / "recordings").iterdir()) - {self.path / "recordings" / "session.har"})
        return [json.loads(path.read_text())["log"]["entries"] for path in paths]

    def calls(self):
        """Those entries, each as "METHOD target status"."""
        return [
            f"{sent['method']} /{sent['url'].split('/', 3)[3]} {answer['status']}"
            for entries in self.added()
            for sent, answer in ((one["request"], one["response"]) for one in entries)
        ]


@pytest.fixture
def site(tmp_path, capsys):
    with running(tmp_path / "shop") as shop:
        yield Site(shop, tmp_path / "env", capsys)
