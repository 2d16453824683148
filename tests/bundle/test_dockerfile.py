import platform

import pytest

from rea_env.bundle.dockerfile import read_dockerfile, write_dockerfile
from rea_env.cli.serving import _access
from rea_env.errors import InvalidRequest
from rea_env_transports.sockets import Address

PAIR = ["manifest.json", "evidence.json"]
ARGUMENTS = ["/env/manifest.json", "--evidence", "/env/evidence.json", "--answers", "plain"]


def test_the_image_is_pinned_and_not_run_as_root():
    lines = write_dockerfile("x.whl", PAIR, []).splitlines()
    assert lines[0] == f"FROM python:{platform.python_version()}-slim"
    assert "COPY --chown=rea:rea manifest.json evidence.json /env/" in lines
    assert [line for line in lines if line.startswith("USER")] == ["USER rea"]


def test_the_image_answers_to_whatever_name_compose_gives_it(monkeypatch):
    monkeypatch.delenv("MCP_ALLOWED_HOSTS", raising=False)

    def any_host(host):
        return _access(host, Address(host, 18765), "/data", None, (), False).any_host

    assert any_host(read_dockerfile(write_dockerfile("x.whl", PAIR, [])).variables["MCP_HOST"])
    assert not any_host("127.0.0.1")


def test_what_is_written_reads_back(tmp_path):
    recipe = read_dockerfile(write_dockerfile("x.whl", PAIR, ARGUMENTS).replace("\n", "\r\n"))
    assert recipe.variables == {"MCP_HOST": "0.0.0.0", "MCP_PORT": "18765"}
    assert " ".join(recipe.scripts[1].split()) == (
        "pip install --no-cache-dir --constraint /tmp/package/constraints.txt /tmp/package/x.whl"
        " && rm -r /tmp/package"
    )
    assert " ".join(recipe.command_in(tmp_path)) == (
        f"rea-env environment-serve {tmp_path}/env/manifest.json --evidence {tmp_path}/env/evidence.json"
        " --answers plain"
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('CMD ["python", "server.py"]', "does not start rea-env"),
        ("FROM scratch", "does not start rea-env"),
        ('CMD ["rea-env",', "CMD line that cannot be read"),
        ("ENV A b\nCMD rea-env", "ENV line that cannot be read"),
        ("COPY lost /env/\nCMD rea-env", "copies 'lost'"),
        ("COPY ../outside /env/\nCMD rea-env", "leads outside"),
        ("COPY inside /../escaped\nCMD rea-env", "leads outside"),
    ],
)
def test_a_dockerfile_that_cannot_run_as_a_process_is_refused(tmp_path, text, cause):
    (tmp_path / "context").mkdir()
    (tmp_path / "context/inside").touch()
    (tmp_path / "outside").touch()
    with pytest.raises(InvalidRequest, match=cause):
        read_dockerfile(text).copy_files(tmp_path / "context", tmp_path / "root")
    assert not (tmp_path / "escaped").exists()
