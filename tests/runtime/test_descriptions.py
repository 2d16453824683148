import rea_env
from rea_env.runtime.descriptions import summarize
from tests.recordings import session


def test_an_action_says_what_it_changes():
    model = rea_env.load(session("wordpress")).model
    assert summarize(model, model.plans["post_wp_json_wp_posts_by_id"]) == "Update one post."
    assert summarize(model, model.plans["delete_wp_json_wp_posts_by_id"]) == (
        'Update one post: set "status" to "trash". With "force", delete it.'
    )
