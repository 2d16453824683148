"""Items whose answers link to themselves with `.json`, as those of a Rails scaffold do."""

from tests.learn.transcripts import Played, line

POSTS = [
    {"id": n, "title": title, "url": f"http://app.test/api/posts/{n}.json"}
    for n, title in enumerate(["Tides", "Ferries", "Lighthouses"], 1)
]
BLOG = (
    line("GET /api/posts.json", POSTS),
    line("GET /api/posts/1.json", POSTS[0]),
    line("GET /api/posts/2.json", POSTS[1]),
    line("GET /api/posts/99.json", {"error": "Not Found"}, 404),
)


def test_the_format_is_no_part_of_the_id():
    app = Played(*BLOG)
    templates = {tool.path_template for tool in app.environment.manifest.tools}
    assert templates == {"/api/posts.json", "/api/posts/{post_id}.json"}
    assert app("GET /api/posts/3.json") == POSTS[2]


def test_calls_to_the_two_tools_that_it_was_still_work():
    episode = Played(*BLOG).episode
    assert episode.call("get_posts_by_post_id", {"post_id": "2.json"}).body == POSTS[1]
    assert episode.call("get_posts_by_post_id_2", {"post_id": "99"}).status == 404
