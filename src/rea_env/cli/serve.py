"""`rea-env serve`: load an environment and serve it until a signal comes."""

from __future__ import annotations

import gc
import os
from typing import Any

import click

from rea_env.cli import options, output, signals
from rea_env.errors import Cancelled
from rea_env.limits import LIMITS


@click.command()
@options.source_options
@options.serving_options
@click.option("--tasks", metavar="FILE", help="Offer these tasks at POST /episodes and /ws.")
@click.option("--count-undone", is_flag=True, help="Let damage count in a task even when it is undone.")
@click.option("--user", metavar="NAME", help="The folder's user whom the shared state acts as.")
@click.option("--reload", is_flag=True, help="Serve each edit as it is saved.")
# A bundle's tasks, without their checks, for POST /begin.
@click.option("--starts", metavar="FILE", hidden=True)
@click.option("--host", metavar="HOST", help="Where to listen. Default: MCP_HOST, or 127.0.0.1.")
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="PORT", help="Default: MCP_PORT, or a free one."
)
@click.option("--stdio", is_flag=True, help="Speak MCP on standard input and output instead.")
@click.option("--public-url", metavar="URL", help="The base of the URLs that the server returns.")
@click.option(
    "--allow-origin", metavar="ORIGIN", multiple=True, help="Let this origin's pages call /app. Repeatable."
)
@click.option("--local-links", is_flag=True, help="Point the URLs in the bodies of /app at this server.")
@click.option(
    "--load-dir",
    metavar="DIR",
    help="Beyond loopback and without a token, load only from here. Default: /data.",
)
@click.option(
    "--max-episodes",
    type=click.IntRange(0),
    default=LIMITS.episodes,
    show_default=True,
    help="How many episodes may be open.",
)
@click.option(
    "--max-state-bytes",
    type=click.IntRange(0),
    default=LIMITS.total_state_bytes,
    show_default=True,
    help="The memory that all episodes' changes, traces and loaded states may take.",
)
@click.option(
    "--ray",
    is_flag=False,
    flag_value="local",
    metavar="[ADDRESS]",
    help="Hold episodes in Ray actors: of the cluster at ADDRESS, or of a new local one.",
)
@click.option(
    "--workers",
    type=click.IntRange(1, 10_000),
    metavar="N",
    help="How many actors. Default: one for each core.",
)
@options.output_options
def command(**flags: Any) -> None:
    """Serve an environment folder or a recording to agents.

    SOURCE is a folder, one or more recordings, or a manifest with --evidence.
    """
    if flags["source"] is None and not flags["example"] and os.path.exists(flags["ray"] or ""):
        # In `--ray session.har` the parser takes the recording for the optional address.
        flags["source"], flags["ray"] = flags["ray"], "local"
    if flags["stdio"]:
        output.reserve_stdout()
    with signals.cancelling(Cancelled("A signal stopped the server.", "Run the command again to serve.")):
        # What is imported lasts, so a collection would find nothing.
        gc.disable()
        from rea_env.cli import serving

        gc.freeze()
        gc.enable()
        raise SystemExit(serving.serve(**flags))
