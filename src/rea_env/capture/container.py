"""From a capture file's bytes to its JSON document, through whatever wraps it."""

from __future__ import annotations

import io
import re
from collections.abc import Callable
from typing import TypeAlias

from rea_env.capture.compression import Corrupt, TooLarge, chunks_of, codec_by_magic, collect, decompress
from rea_env.capture.evidence import invalid
from rea_env.capture.text import NotQuiteJson, decode_text, parse_file_text, without_non_numbers
from rea_env.errors import InvalidRequest, ResourceConstraint
from rea_env.frozen import frozen
from rea_env.jsonvalue import Json, JsonError
from rea_env.limits import LIMITS, MIB

#: Reads a file that a HAR names, relative to the HAR and within a limit in bytes. None when it is not there.
ReadAttachment: TypeAlias = Callable[[str, int], bytes | None]

SAVE_A_HAR = "Save the recording as a HAR with content, from the browser's network panel or `rea-env record`."
_MAX_WRAPPERS = 4
_HAR_VIEWER_CALL = re.compile(r"\s*onInputData\s*\(")
_MITMPROXY_FLOW = re.compile(r"\d+:\d+:")


@frozen
class _Archive:
    names: list[str]
    read: ReadAttachment


def not_a_har(name: str, cause: str, remedy: str = SAVE_A_HAR) -> InvalidRequest:
    return invalid(["capture"], f"{name} is not a HAR: {cause}", remedy, "invalid_format")


def too_large(name: str) -> ResourceConstraint:
    return ResourceConstraint(
        f"{name} is too large: it unpacks to more than the limit of {LIMITS.capture_bytes // MIB} MiB",
        "Record a shorter session, or save only the API calls (the Fetch/XHR filter).",
        {"max_bytes": LIMITS.capture_bytes},
    )


def _open_zip(data: bytes) -> _Archive:
    import zipfile

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError) as error:
        raise Corrupt from error
    members = {member.filename: member for member in archive.infolist() if not member.filename.endswith("/")}

    def read(name: str, limit: int) -> bytes | None:
        if (member := members.get(name)) is None:
            return None
        if member.file_size > limit:
            raise TooLarge
        # zipfile bounds the output of a read only for these two methods.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Corrupt
        return collect(lambda: chunks_of(archive.open(member)), limit)

    return _Archive(list(members), read)


def _open_tar(data: bytes) -> _Archive:
    import tarfile

    try:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            members = {member.name: member for member in archive if member.isfile()}
    except (tarfile.TarError, ValueError, OverflowError) as error:
        raise Corrupt from error

    def read(name: str, limit: int) -> bytes | None:
        if (member := members.get(name)) is None:
            return None
        if member.size > limit:
            raise TooLarge
        return data[member.offset_data : member.offset_data + member.size]

    return _Archive(list(members), read)


def _har_in(archive: _Archive, name: str) -> tuple[bytes, ReadAttachment]:
    # macOS adds a hidden twin of each file.
    visible = [member for member in archive.names if not member.rpartition("/")[2].startswith(".")]
    found = [member for member in visible if member.lower().endswith((".har", ".har.gz"))] or visible
    if len(found) != 1:
        hars = len(found) if found is not visible else "no"
        raise not_a_har(name, f"it is an archive with {hars} .har files", "Unpack it and name one HAR file.")
    folder = found[0][: found[0].rfind("/") + 1]
    data = archive.read(found[0], LIMITS.capture_bytes) or b""
    return data, lambda member, limit: archive.read(folder + member, limit)


def _unwrap(data: bytes, name: str, beside: ReadAttachment) -> tuple[bytes, ReadAttachment]:
    if name.lower().endswith(".br") and not data.startswith(b"{"):
        data = decompress(data, "br", LIMITS.capture_bytes)
    for _ in range(_MAX_WRAPPERS):
        if codec := codec_by_magic(data):
            data = decompress(data, codec, LIMITS.capture_bytes)
        elif data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            data, beside = _har_in(_open_zip(data), name)
        elif data[257:263] == b"ustar\x00" or data[257:265] == b"ustar  \x00":
            data, beside = _har_in(_open_tar(data), name)
        else:
            break
    return data, beside


def _not_json(name: str, text: str, error: JsonError) -> InvalidRequest:
    start = text[:4096].lstrip()
    if not text.strip():
        return invalid(["capture"], f"{name} is empty", SAVE_A_HAR, "invalid_format")
    if _MITMPROXY_FLOW.match(start):
        remedy = "Convert it with `mitmdump -nr FILE --set hardump=session.har`."
        return not_a_har(name, "it is not JSON, and looks like a mitmproxy flow file", remedy)
    if isinstance(error, NotQuiteJson):
        return not_a_har(name, f"it is not JSON: {error}", "Remove that, or save the HAR again.")
    if not start.startswith(("{", "[")):
        return not_a_har(name, "it is not JSON")
    problem = "is truncated, so it is not valid JSON" if "ends early" in str(error) else "is not valid JSON"
    remedy = "Save or copy the HAR again, and let it finish."
    return invalid(["capture"], f"{name} {problem}: {error}", remedy, "invalid_format")


def _parse(text: str) -> Json:
    try:
        return parse_file_text(text)
    except NotQuiteJson:
        return parse_file_text(without_non_numbers(text))


def open_capture(data: bytes, name: str, beside: ReadAttachment) -> tuple[Json, ReadAttachment]:
    """The file's JSON document, and where the files that it names are: in its archive, or beside it."""
    try:
        data, beside = _unwrap(data, name, beside)
    except TooLarge as error:
        raise too_large(name) from error
    except Corrupt as error:
        message = (
            f"{name} cannot be unpacked: it is truncated, damaged, encrypted or packed in an unusual way"
        )
        raise invalid(
            ["capture"], message, "Copy it again, or unpack it yourself.", "invalid_format"
        ) from error
    text = decode_text(data)
    del data
    if call := _HAR_VIEWER_CALL.match(text):
        text = text[call.end() : text.rfind(")")]
    try:
        return _parse(text), beside
    except JsonError as error:
        raise _not_json(name, text, error) from error
