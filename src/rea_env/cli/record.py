"""`rea-env record`."""

from __future__ import annotations

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rea_env.cli import output
from rea_env.cli.live import Flags, confirm_host, live_options, origin_of
from rea_env.cli.options import output_options
from rea_env.errors import InvalidRequest, ReaError

if TYPE_CHECKING:
    from rea_env.jsonvalue import Json


@click.command()
@click.argument("page", metavar="URL")
@click.option("--out", metavar="FILE", default="session.har", show_default=True, help="The new HAR file.")
@click.option("--browser", metavar="PATH", help="The Chromium or Chrome to run. Default: found on PATH.")
@click.option("--headless", is_flag=True, help="Show no window, and record until Ctrl-C.")
@live_options
@output_options
def command(page: str, out: str, browser: str | None, headless: bool, live: Flags) -> None:
    """Open URL in a browser, and record its traffic until you close the window or press Ctrl-C.

    With --live it goes on to make a folder named after the file, and explores with the browser's sign-in.
    """
    from rea_env.capture.urls import split_url
    from rea_env.files import check_writable
    from rea_env.record.chromium import require_playwright

    url = page if "://" in page else f"http://{page}"
    if split_url(url) is None:
        raise click.UsageError("URL must be an http or https address, such as http://127.0.0.1:3000.")
    check_writable(out)
    if os.path.isfile(out) and os.path.getsize(out):
        raise InvalidRequest(f"{out} exists, and a recording is hard to make again", "Give another --out.")
    folder = Path(out).with_suffix("")
    if explores := live.asked():
        from rea_env.bundle.output import check_writable as check_empty

        if folder == Path(out):
            raise click.UsageError("--out needs an ending such as .har, since the folder takes its name.")
        check_empty(folder)
        live = confirm_host(origin_of(live.url or url), live)
    require_playwright()
    from rea_env.record.session import record_session

    def opened() -> None:
        print("Recording. Close the browser or press Ctrl-C to save.", file=sys.stderr, flush=True)

    requests = record_session(url, out, browser_path=browser, headless=headless, opened=opened)
    if explores:
        _explore(out, folder, url, live)
        return
    with output.progress("Learning from the recording"):
        tools, advice = _assess(out)
    document = {"status": "recorded", "path": out, "requests": requests, "tools": tools, "advice": advice}
    output.emit(document, lambda: _show(document))


def _explore(recording: str, folder: Path, opened: str, flags: Flags) -> None:
    from rea_env import files
    from rea_env.bundle.output import write_folder
    from rea_env.cli.explore import explore_folder
    from rea_env.manifest.options import ManifestOptions
    from rea_env.record.sign_in import last_credentials
    from rea_env.scaffold.contents import new_folder

    made = new_folder([recording], ManifestOptions(), ())
    write_folder(folder, made.contents)
    output.warn(f"{recording} holds your passwords and cookies. Its copy in {folder} does not.")
    url = origin_of(flags.url or opened)
    if not flags.url and url != made.manifest.origin:
        raise InvalidRequest(
            f"The API is at {made.manifest.origin}, and only an origin that you name is contacted",
            f"Run `rea-env explore {folder} --live {made.manifest.origin}` with --auth or --header.",
        )
    credentials = last_credentials(files.read_json(recording, what="capture"), url)
    explore_folder(str(folder), replace(flags, url=url, headers=(*credentials, *flags.headers)))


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
