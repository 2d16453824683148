from rea_env import files
from rea_env.manifest.build import build_manifest
from rea_env.views.manifest import derive, open_pair
from tests.recordings import session


def held(manifest, name):
    tool = next(tool for tool in manifest.tools if tool.name == name)
    return {parameter.name: parameter.holds for parameter in tool.params if parameter.holds}


def test_a_parameter_says_what_it_holds_and_a_stored_manifest_says_the_same():
    evidence = files.inspect_capture(session("gitea"))
    _, manifest, stored = derive(evidence)
    assert held(manifest, "get_repos_mira_issues_by_repo_name_id") == {"id": "number"}
    assert held(manifest, "post_repos_mira_issues_comments_by_repo_name_id") == {"id": "number"}
    labels = "delete_repos_mira_issues_labels_by_repo_name_id_id_2"
    assert held(manifest, labels) == {"id": "number", "id_2": "label_id"}
    assert open_pair(stored, evidence)[1].tools == manifest.tools


def test_an_id_that_is_the_id_keeps_its_name():
    manifest = build_manifest(files.read_capture(session("json-server")))
    parameters = [parameter for tool in manifest.tools for parameter in tool.params]
    assert parameters
    assert not any(parameter.holds for parameter in parameters)
