import pytest

from rea_env.errors import InvalidRequest, NotLearned
from tests.conventions.garden import RUE, STARTING, Served, Step, recorded, steps

OWN = {"hill": STARTING[:2], "vale": STARTING[2:]}


def session(name, shown=False):
    """Plants 1, 2 and 5 grow on the hill, and the others in the vale."""

    def owner(id):
        return "hill" if id in (1, 2, 5) else "vale"

    def row(plant):
        return plant | {"site": owner(plant["id"])} if shown else plant

    entries = [
        recorded(
            Step("list", None, None, 200, [{"id": 1, "colour": "red"}]),
            line="GET /api/labels",
            asked={name: at},
        )
        for at in OWN
    ]
    for one in entries:
        del one["request"]["postData"]
    for n, step in enumerate(steps()):
        for tenant in OWN if step.kind == "list" else [owner(step.id or step.answer["id"])]:
            answer = step.answer
            if step.kind == "list":
                answer = [row(plant) for plant in answer if owner(plant["id"]) == tenant]
            elif step.status in (200, 201):
                answer = row(answer)
            entries.append(
                recorded(step, answer=answer, asked={name: tenant, "X-Request-Id": f"{n}{tenant}"})
            )
    return Served(entries)


@pytest.mark.parametrize(
    ("name", "shown"),
    [("X-Workspace", False), ("X-Tenant-ID", True), ("OpenAI-Organization", False), ("X-Garden", False)],
)
def test_a_header_that_names_the_tenant_is_an_argument(name, shown):
    garden, argument = session(name, shown), name.lower()
    created = garden.send("POST /api/plants", RUE, asked={name: "vale"})
    assert created.body == {"id": 5, **RUE} | ({"site": "vale"} if shown else {})
    assert garden.names(asked={name: "hill"}) == OWN["hill"]
    assert garden.names(asked={name: "vale"}) == [*OWN["vale"], "Rue"]
    assert [plant["name"] for plant in garden.call("get_plants", {argument: "hill"}).body] == OWN["hill"]
    assert garden.call("get_plants_by_id", {argument: "vale", "id": 5}).status == 200
    assert garden.send("GET /api/plants/5", asked={name: "hill"}).status == 404
    assert garden.send("DELETE /api/plants/5", asked={name: "hill"}).status == 404
    assert (list(garden.tools["get_plants"]), garden.tools["get_labels"]) == ([argument], {})
    with pytest.raises(NotLearned, match="for that tenant"):
        garden.send("GET /api/plants", asked={name: "moor"})
    with pytest.raises(InvalidRequest, match=f'needs "{argument}"'):
        garden.call("get_plants", {})


def test_one_recorded_tenant_tells_nothing_of_another():
    garden = Served(
        [recorded(step, asked={"X-Tenant": "hill", "Sec-Fetch-Site": "none"}) for step in steps()]
    )
    assert (
        garden.names() == garden.names(asked={"X-Tenant": "hill", "Sec-Fetch-Site": "same-site"}) == STARTING
    )
    with pytest.raises(NotLearned, match="only the data of x-tenant: hill"):
        garden.send("GET /api/plants", asked={"X-Tenant": "vale"})
