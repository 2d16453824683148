"""The rules and names that the specification fixes."""

import pytest

from rea_env.errors import InvalidRequest, UnsupportedTarget
from rea_env.manifest.semantics import only_asks
from tests.capture.hars import entry, manifest_of, routes_of

PAGE = {"mimeType": "text/html", "text": "<p>"}


def templates(rules, *paths):
    manifest = manifest_of(*(entry(f"GET {path}", {}) for path in paths), template_rules=tuple(rules.split()))
    return [tool.path_template for tool in manifest.tools]


@pytest.mark.parametrize(
    ("rules", "paths", "expected"),
    [
        ("", f"/a/7/{'f' * 32}/2024-02-29", "/a/{numeric}/{hex}/{iso-date}"),
        ("", "/a/0A1B2C3D-0000-4000-8000-000000000000", "/a/{uuid}"),
        ("", f"/a/2023-02-29/{'f' * 31}/٣", f"/a/2023-02-29/{'f' * 31}/٣"),
        ("after-uid-literal", "/a/uid/x /a/uid/search /a/uid/v2", "/a/uid/search /a/uid/v2 /a/uid/{uid}"),
        ("opaque-token", "/a/abcdefghijk1/abcdefghijk2 /b/abcdefghij1", "/a/{uid}/{uid_2} /b/abcdefghij1"),
        ("opaque-token", "/v1abcdefghijk /Abcdefghijk1", "/Abcdefghijk1 /v1abcdefghijk"),
        (
            "sibling-variance",
            "/api/cities/a1 /api/cities/b:c /api/cities/top",
            "/api/cities/top /api/cities/{city_id}",
        ),
        ("sibling-variance", "/api/a1 /api/b2", "/api/a1 /api/b2"),
        ("sibling-variance", "/api/7/a1 /api/7/b2", "/api/{numeric}/{id_2}"),
        ("sibling-variance", "/api/pets/a-b /api/pets/c-d", "/api/pets/a-b /api/pets/c-d"),
        ("sibling-variance", "/api/pets/a-b /api/pets/c-d /api/pets/e-f", "/api/pets/{pet_id}"),
        (
            "sibling-variance",
            "/api/pet/a-b /api/pet/c-d /api/pet/e-f",
            "/api/pet/a-b /api/pet/c-d /api/pet/e-f",
        ),
        (
            "sibling-pair-variance",
            "/api/v1/repos/a/x/tags /api/v1/repos/a/y/tags /api/v1/repos/b/z/tags",
            "/api/v1/repos/{repo_namespace}/{repo_name}/tags",
        ),
        (
            "sibling-pair-variance",
            "/api/v1/repos/a/x/tags /api/v1/repos/a/y/tags /api/v1/repos/a/z/tags",
            "/api/v1/repos/a/x/tags /api/v1/repos/a/y/tags /api/v1/repos/a/z/tags",
        ),
        (
            "prefix-variance sibling-variance",
            "/api/pets/a1 /api/pets/b2 /api/pets/a1/toys /api/pets/c3/food /api/pets/top/food",
            "/api/pets/top/food /api/pets/{pet_id} /api/pets/{pet_id}/food /api/pets/{pet_id}/toys",
        ),
    ],
)
def test_templates(rules, paths, expected):
    assert templates(rules, *paths.split()) == expected.split()


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ("/api/v2/pets/7/toys.json", "get_pets_toys_by_id"),
        ("/apis/dash.example.app/v1/namespaces/default/Boards/uid/7/8", "get_dash_boards_by_id_id_2"),
        ("/api/a-b /api/a_b /api/v2/a_b", "get_a_b get_a_b_2 get_a_b_3"),
        (f"/{'x' * 70}/a /{'x' * 70}/b", f"get_{'x' * 56} get_{'x' * 54}_2"),
    ],
)
def test_tool_names(paths, names):
    manifest = manifest_of(*(entry(f"GET {path}", {}) for path in paths.split()), template_rules=())
    assert [tool.name for tool in manifest.tools] == names.split()


def test_what_becomes_a_tool_and_why_the_rest_does_not():
    manifest = manifest_of(
        entry("GET /items/7", {}),
        entry("GET /items", []),
        entry("DELETE /items/7", status=204),
        entry("GET /api/page", content=PAGE),
        entry("GET /", content=PAGE),
        entry("GET /robots.txt", content={"mimeType": "text/plain", "text": "Disallow"}),
        entry("GET https://cdn.example.com/api/7", {}),
    )
    assert routes_of(manifest) == {
        "GET /items",
        "GET /items/{numeric}",
        "DELETE /items/{numeric}",
        "GET /api/page",
    }
    assert [(exclusion.path_template, exclusion.reason) for exclusion in manifest.excluded] == [
        ("/", "ui-page-or-asset"),
        ("/robots.txt", "non-json"),
        ("/api/{numeric}", "other-origin"),
    ]


def test_what_a_tool_notes_of_its_records():
    (tool,) = manifest_of(
        entry("PUT /pets/9?b=1&a", {}, sent={"name": "Rex", "tags": [], "age": None}, status=422),
        entry("PUT /pets/10?%24c=1", content={"mimeType": "Text/JSON; v=1", "text": "{}"}, sent={"x": 1}),
    ).tools
    assert (tool.params[0].index, tool.params[0].observed_values) == (1, ("10", "9"))
    assert (tool.query_parameter_names, tool.statuses) == (("$c", "a", "b"), (200, 422))
    assert tool.content_types == ("application/json", "text/json")
    assert tool.body_shape == {"name": "string", "tags": "array", "age": "null"}


def test_a_failed_attempt_is_cited_only_where_its_line_has_no_answer():
    lost = {"mimeType": "application/json", "size": 9}
    (tool,) = manifest_of(
        entry("GET /a/7", status=0),
        entry("GET /a/7", content=lost),
        entry("GET /a/7", status=304),
        entry("GET /a/7", {}),
        entry("GET /a/8", content=lost),
    ).tools
    assert tool.record_ordinals == (3, 4)


@pytest.mark.parametrize("spelling", ["http://other.test:81", "HTTP://Other.test:81/", "other.test:81"])
def test_the_origin_can_be_chosen(spelling):
    entries = (entry("GET http://other.test:81/a", {}), entry("GET /a", {}), entry("GET /b", {}))
    assert manifest_of(*entries).name == "app-example-com"
    assert manifest_of(*entries, origin=spelling).name == "other-test-81"
    with pytest.raises(
        InvalidRequest, match=r"Choose one that it has: https://app\.example\.com, http://other"
    ):
        manifest_of(*entries, origin="absent.test")


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([], "no HTTP requests"),
        ([entry("GET /api/a", status=0)], "failed or got no response"),
        ([entry("GET /", content=PAGE)], "no JSON API calls"),
        ([entry("GET /api/a", content={"size": 9})], "No response bodies were saved"),
        ([entry("GET /api/a", content={"_file": "a.json"})], "separate files"),
        ([entry("GET /api/a", content={"mimeType": "text/json", "text": "[", "size": 9})], "cut short"),
    ],
)
def test_a_capture_with_nothing_to_serve_is_refused_with_its_cause(entries, cause):
    with pytest.raises(UnsupportedTarget, match=cause):
        manifest_of(*entries)


def test_include_and_exclude_match_names_and_routes():
    entries = [entry(line, {}) for line in ("GET /pets", "GET /pets/7", "DELETE /pets/7", "GET /toys")]
    manifest = manifest_of(*entries, include=("/pets*",), exclude=("DELETE *", "typo"))
    assert [tool.name for tool in manifest.tools] == ["get_pets", "get_pets_by_id"]
    assert manifest.warnings == ("The pattern typo matches no tool",)
    assert routes_of(manifest.unfiltered()) == routes_of(manifest_of(*entries))
    assert routes_of(manifest_of(*entries, include=("*_toys",))) == {"GET /toys"}
    with pytest.raises(InvalidRequest, match="leave none of the 4 tools"):
        manifest_of(*entries, include=("nothing",))


@pytest.mark.parametrize(
    ("line", "asks"),
    [
        *(
            (f"POST {path}", True)
            for path in ("/a/search", "/a/filter/", "/db/_find", "/a:batchGet", "/a.list")
        ),
        *((f"POST {path}", True) for path in ("/search/issues", "/multi-search", "/pkg.Service/ListUsers")),
        *((f"POST {path}", False) for path in ("/lists", "/list/7/task", "/mailing-list", "/get_or_create")),
        ("POST /saved-search", False),
        ("DELETE /search", False),
        ("HEAD /a", True),
    ],
)
def test_which_tools_only_ask(line, asks):
    assert only_asks(manifest_of(entry(line, {})).tools[0]) is asks
