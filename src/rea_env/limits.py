"""Every limit, in one table. `docs/reference/limits.md` gives the reply that each one causes."""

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
    # One call of a list
    query_characters: int = 16 * KIB
    #: Conditions, patterns and searched words, and apart from those the keys of a sort.
    query_terms: int = 100
    #: Those terms times the entities that the list chooses from.
    query_comparisons: int = 2_000_000
    # State
    state_bytes: int = 32 * MIB
    #: A larger state is loaded on a thread, so that other episodes go on.
    inline_state_bytes: int = 128 * KIB
    collection_history_bytes: int = MIB
    download_seconds: float = 30
    # JSON-RPC
    request_body_bytes: int = 4 * MIB
    batch_messages: int = 100
    response_bytes: int = 64 * MIB
    queued_calls: int = 1000
    # Connections
    connections: int = 4096
    head_bytes: int = 16 * KIB
    message_bytes: int = 4 * MIB
    buffered_bytes: int = 256 * MIB
    #: What one body may hold however full the server's buffers are.
    assured_bytes: int = 64 * KIB
    write_bytes: int = 256 * KIB
    # Deadlines
    head_seconds: float = 10
    body_seconds: float = 30
    write_seconds: float = 30
    keep_alive_seconds: float = 65
    websocket_idle_seconds: float = 3600
    linger_seconds: float = 2
    # Episodes
    #: Past this a trace drops its oldest calls.
    trace_bytes: int = MIB
    #: Larger arguments are traced as null.
    traced_call_bytes: int = 64 * KIB
    episodes: int = 100_000
    total_state_bytes: int = 1024 * MIB
    episode_idle_seconds: float = 3600
    longest_episode_idle_seconds: float = 7 * 24 * 3600


LIMITS = Limits()
