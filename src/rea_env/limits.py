"""Every limit, in one table. `docs/limits.md` gives the reply that each one causes."""

from __future__ import annotations

from dataclasses import dataclass

KIB = 1024
MIB = 1024 * KIB


@dataclass(frozen=True, slots=True)
class Limits:
    # Files
    capture_bytes: int = 512 * MIB
    cited_body_bytes: int = 96 * MIB
    # JSON, wherever it comes from
    json_depth: int = 128
    number_characters: int = 256
    # Catalog and answers
    display_bytes: int = KIB
    catalog_bytes: int = MIB
    argument_name_characters: int = 64
    advised_tools: int = 128
    answer_body_bytes: int = 256 * KIB
    # State
    state_bytes: int = 32 * MIB
    collection_history_bytes: int = MIB
    download_seconds: float = 30
    # JSON-RPC
    request_body_bytes: int = 4 * MIB
    batch_messages: int = 100
    response_bytes: int = 64 * MIB


LIMITS = Limits()
