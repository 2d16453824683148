"""`rea-env record`."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

import click

from rea_env.cli import output
from rea_env.cli.options import output_options
from rea_env.errors import InvalidRequest, ReaError

if TYPE_CHECKING:
    from rea_env.jsonvalue import Json


@click.command()
@click.argument("url")
@click.option("--out", metavar="FILE", default="session.har", show_default=True, help="The new HAR file.")
@click.option("--browser", metavar="PATH", help="The Chromium or Chrome to run. Default: found on PATH.")
@click.option("--headless", is_flag=True, help="Show no window, and record until Ctrl-C.")
@output_options
def command(url: str, out: str, browser: str | None, headless: bool) -> None:
    """Open URL in a browser, and record its traffic until you close the window or press Ctrl-C."""
    from rea_env.capture.urls import split_url
    from rea_env.record.chromium import require_playwright
    from rea_env.record.destination import check_writable

    url = url if "://" in url else f"http://{url}"
    if split_url(url) is None:
        raise click.UsageError("URL must be an http or https address, such as http://127.0.0.1:3000.")
    check_writable(out)
    if os.path.isfile(out) and os.path.getsize(out):
        raise InvalidRequest(f"{out} exists, and a recording is hard to make again", "Give another --out.")
    require_playwright()
    from rea_env.record.session import record_session

    def opened() -> None:
        print("Recording. Close the browser or press Ctrl-C to save.", file=sys.stderr, flush=True)

    requests = record_session(url, out, browser_path=browser, headless=headless, opened=opened)
    with output.progress("Learning from the recording"):
        tools, advice = _assess(out)
    document = {"status": "recorded", "path": out, "requests": requests, "tools": tools, "advice": advice}
    output.emit(document, lambda: _show(document))


def _assess(path: str) -> tuple[int, list[str]]:
    """How many tools the recording gives, and what else to record."""
    from rea_env.api import load
    from rea_env.report.advice import advise

    try:
        environment = load(path, require_state=False)
    except ReaError as error:
        return 0, [str(error)]
    return len(environment.tools), advise(environment)


def _show(document: Json) -> None:
    output.say(f"Saved {document['path']}. Requests: {document['requests']}. Tools: {document['tools']}.")
    for line in document["advice"]:
        output.say(f"- {line}")
    output.say("The file holds your passwords and cookies until you run `rea-env scrub` on it.")
    if document["tools"]:
        output.next_step("rea-env", "serve", document["path"])
