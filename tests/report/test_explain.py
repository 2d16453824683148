import pytest

import rea_env
from rea_env.errors import NotFound
from rea_env.frozen import frozen
from rea_env.model import expressions as e
from rea_env.report.coverage import assess
from rea_env.report.explain.phrases import Phraser
from rea_env.report.explain.tools import Explainer
from rea_env.report.page.document import render_page
from rea_env.report.wording import records
from tests.recordings import APPLICATIONS, session
from tests.report import pets

NAME = e.Read("input", ("name",))


@frozen
class Shuffle(e.Expr):
    of: e.Expr


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    entries = [*pets.READS, pets.MISSING_PET, pets.CREATE, *pets.CONFIRMATION]
    return pets.load(tmp_path_factory.mktemp("pets"), entries)


def explain(environment, tool):
    return Explainer(environment, assess(environment)).explain(tool)


def test_a_read_is_explained_with_its_records(environment):
    explanation = explain(environment, "get_pets_by_id")
    plan = {section.title: section.lines for section in explanation.plan}
    assert plan["Address"] == ["Finds the pet whose id is the path's id."]
    assert plan["Guards"] == ["If the pet does not exist: answers 404 like record 5."]
    assert [(record.request, record.role) for record in explanation.records][1:3] == [
        ("GET /api/pets/12", "reproduced"),
        ("GET /api/pets/99", "shows a refusal"),
    ]


def test_a_write_is_explained_with_the_reads_that_confirm_it(environment):
    explanation = explain(environment, "post_pets")
    effects = next(section.lines for section in explanation.plan if section.title == "Effects")
    assert effects[0] == "Creates a pet."
    assert "  id = the next number" in effects
    assert [record.ordinal for record in explanation.records if record.role == "confirms"] == [7, 8]


def test_an_unknown_tool_gets_the_nearest_name(environment):
    with pytest.raises(NotFound, match="Did you mean post_pets"):
        explain(environment, "post_pet")


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        (e.apply("slug", e.apply("trim", NAME)), "the slug of the sent name trimmed"),
        (e.apply("not", e.apply("blank", NAME)), "the sent name has a value"),
        (
            e.apply("not", e.apply("all", e.apply("absent", NAME), e.apply("blank", NAME))),
            "name is sent or the sent name has a value",
        ),
        (
            e.Choice(e.apply("absent", NAME), (("true", e.Const("")),), NAME),
            'the sent name, or if not sent ""',
        ),
        (e.apply("sort", e.Read("listed"), e.Const(("name",))), "the listed pets sorted by name"),
        (e.Guess(e.Const(3), "rank"), "3 (a guess)"),
        (e.apply("padded", NAME, e.Const(4)), "the sent name padded to 4 digits"),
        (
            e.Rivalled(NAME, "slug", {e.apply("slug", NAME): "it is longer"}),
            "the sent name (marked where a rival that fits as well differs: "
            "the slug of the sent name, which lost as it is longer)",
        ),
        (Shuffle(NAME), "shuffle(the sent name)"),
    ],
)
def test_expressions_in_words(environment, expression, words):
    model = environment.model
    assert Phraser(model, model.plans["post_pets"]).say(expression) == words


def test_runs_of_records_are_joined():
    assert records([9, 3, 5, 6, 7, 10]) == "records 3, 5–7, 9 and 10"


@pytest.mark.parametrize("application", APPLICATIONS)
def test_every_tool_of_a_real_application_is_reported_as_it_is_served(application):
    environment = rea_env.load(session(application))
    coverage = assess(environment)
    explainer = Explainer(environment, coverage)
    explanations = [explainer.explain(tool.name) for tool in coverage.tools]

    served = {tool["name"] for tool in environment.tools}
    assert {tool.name for tool in coverage.tools if tool.answers != "withheld"} == served
    for each in explanations:
        assert each.records
        answers = any(section.title.startswith("Answer") for section in each.plan)
        assert answers if each.tool.answers == "state" else each.tool.reason
    page = render_page(coverage, explanations).decode()
    assert page.count('class="edge ') == sum(len(each.relations) for each in coverage.types)
    assert [leak for leak in ("ABSENT", "\\u0000", "Read(", "Const(") if leak in page] == []
