from rea_env.explore.changes import changed_places


def test_a_set_in_another_order_is_no_change():
    before = {"user": {"groups": ["editors", "readers"]}, "rows": [{"id": 1}, {"id": 2}]}
    assert changed_places(before, before | {"user": {"groups": ["readers", "editors"]}}) == []
    assert changed_places(before, before | {"user": {"groups": ["editors"]}}) == [("user", "groups", 1)]
    assert changed_places(before, before | {"rows": [{"id": 2}, {"id": 1}]})
