"""What the learner makes of real applications."""

import dataclasses
import random

import pytest

import rea_env
from rea_env import files
from rea_env.learn.faults import Faults
from rea_env.learn.learner import learn
from rea_env.manifest.build import build_manifest
from rea_env.report.compare import compare, compare_captures
from tests.learn.renaming import renamed
from tests.learn.scores import environment, fallen, shares
from tests.recordings import APPLICATIONS, CORPUS, probes, session

each_application = pytest.mark.parametrize("application", APPLICATIONS)


@each_application
def test_fidelity_has_not_fallen(application):
    assert fallen(application, shares(application)) == []


@each_application
def test_no_recorded_write_is_answered_wrongly_without_a_mark(application):
    (own,) = compare(environment(application), {"session": environment(application).capture}).probes
    assert [call.ordinal for call in own.misses if call.sure and call.method != "GET"] == []


@each_application
def test_other_names_for_routes_types_and_fields_leave_the_score(application, tmp_path):
    paths, words = renamed([session(application), *probes(application)], tmp_path)
    assert len(words) >= 10
    measured = compare_captures(*map(files.read_capture, paths)).score
    assert 100 * measured.exact >= shares(application)["exact"] - 3


@each_application
def test_every_tool_is_served_from_the_state(application):
    assert environment(application).model.withheld == {}


@each_application
def test_any_part_of_a_recording_is_learned_without_a_fault(application):
    capture, chance = files.read_capture(session(application)), random.Random(application)
    for share in (0.15, 0.4):
        kept = tuple(exchange for exchange in capture.exchanges if chance.random() < share)
        part, faults = dataclasses.replace(capture, exchanges=kept), Faults()
        manifest = build_manifest(part)
        model = learn(part, manifest, faults)
        assert faults.by_tool == {}
        assert {*model.plans, *model.withheld} == {tool.name for tool in manifest.tools}


def test_a_click_through_the_web_interface_gives_reads_and_writes():
    episode = rea_env.load(CORPUS / "directus" / "browser.har.gz").episode()

    def data(method, target, body=None):
        answer = episode.request(method, target, **({} if body is None else {"json": body}))
        assert answer.source == "state"
        return answer.body and answer.body["data"]

    assert data("GET", "/items/customers/1")["name"] == "Maren Lindqvist"
    assert data("GET", "/items/categories/2?fields=name") == {
        "name": data("GET", "/items/categories")[1]["name"]
    }
    sent = {"name": "Mint", "sku": "TEA-007", "price": 4.5, "stock": 3, "description": "Fresh."}
    created = data("POST", "/items/products", sent)
    assert created.items() >= {**sent, "id": 17, "status": "draft"}.items()
    assert data("PATCH", "/items/products/17", {"stock": 2})["stock"] == 2
    assert data("GET", "/items/products?limit=25&fields=id,stock&sort[]=id&page=1")[-1] == {
        "id": 17,
        "stock": 2,
    }
    data("DELETE", "/items/products/17")
    assert len(data("GET", "/items/products")) == 16
