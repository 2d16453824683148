"""Finding and starting a browser. Importing this does not need Playwright."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

import anyio

from rea_env.errors import ConfigurationInvalid, Timeout

if TYPE_CHECKING:
    from playwright.async_api import Browser, Playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge")
_USUAL_PLACES = (
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)
#: Playwright itself turns off background networking, crash reports, sync and updates.
_NO_TELEMETRY = ["--disable-domain-reliability", "--no-pings"]
_CLOSING_SECONDS = 10


def require_playwright() -> None:
    if find_spec("playwright") is None:
        raise ConfigurationInvalid(
            "Recording needs Playwright, which is not installed",
            "Install the extra rea-env[browser]; in a checkout, run `pip install '.[browser]'`.",
            {"settings": [{"setting": "browser"}]},
        )


def find_chromium(named: str | None = None) -> str | None:
    """The program that the user named, or else the first Chromium on PATH or in a usual place."""
    candidates = (*_NAMES, *_USUAL_PLACES) if named is None else (os.path.expanduser(named),)
    return next(filter(None, map(shutil.which, candidates)), None)


def cause_of(error: Exception) -> str:
    """Playwright's first line. The call log that follows it repeats what was typed."""
    return re.sub(r"^\w+\.\w+: (Error: )?", "", str(error).partition("\n")[0]).rstrip(".:")


async def launch(
    playwright: Playwright, named: str | None, *, headless: bool, timeout_ms: int, setting: str
) -> Browser:
    """Start Chromium with an empty profile. `setting` is how the user names another one."""
    from playwright import async_api

    details = {"settings": [{"setting": setting}]}
    remedy = f"Install Chromium or Chrome (on Debian: `apt install chromium`), or name it with {setting}."
    path = find_chromium(named) or (None if named else shutil.which(playwright.chromium.executable_path))
    if path is None:
        problem = f"There is no browser at {named}" if named else "No Chromium was found on PATH"
        raise ConfigurationInvalid(problem, remedy, details)
    if not headless and os.name == "posix" and os.uname().sysname != "Darwin" and not _has_display():
        raise ConfigurationInvalid(
            "There is no display for a browser window",
            "Run this on a desktop, or record without one: `rea-env capture` plays a headless scenario.",
            {"settings": [{"setting": "DISPLAY"}]},
        )

    async def start(*, sandbox: bool) -> Browser:
        # Signals are ours: the recording must be saved before the browser goes.
        return await playwright.chromium.launch(
            executable_path=path,
            headless=headless,
            timeout=timeout_ms,
            args=_NO_TELEMETRY,
            chromium_sandbox=sandbox,
            handle_sigint=False,
            handle_sigterm=False,
            handle_sighup=False,
        )

    try:
        try:
            return await start(sandbox=os.name != "posix" or os.geteuid() != 0)
        except async_api.Error as error:
            # Chromium's sandbox is not available in most containers, as it is not to root.
            if "sandbox" not in str(error).replace("--no-sandbox", "").lower():
                raise
            return await start(sandbox=False)
    except async_api.TimeoutError as error:
        raise Timeout(f"{path} did not start within {timeout_ms} ms", remedy, details) from error
    except async_api.Error as error:
        raise ConfigurationInvalid(f"{path} did not start: {cause_of(error)}", remedy, details) from error


@asynccontextmanager
async def closing(browser: Browser) -> AsyncIterator[None]:
    """Close a browser that we started, or leave one that we connected to, however the work ends."""
    try:
        yield
    finally:
        # Playwright raises a bare Exception when a signal has ended its driver.
        with anyio.move_on_after(_CLOSING_SECONDS, shield=True), suppress(Exception):
            await browser.close()


def _has_display() -> bool:
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
