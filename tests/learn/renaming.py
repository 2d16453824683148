"""The same recordings, of an application whose authors chose other words for its routes, types and fields."""

import gzip
import hashlib
import json
import re
from urllib.parse import unquote_plus, urlsplit

from rea_env.jsonvalue import leaves

WORD = re.compile(r"%[0-9A-F]{2}|\\[ntr]|\\u[0-9a-f]{4}|[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+")
# What frameworks and protocols say, as opposed to what one application says.
CONVENTIONAL = re.compile(
    "id|uuid|uid|rev|api|json|http|graphql|query|queries|mutation|variable|operation|typename|node|edge|input|data|"
    "meta|error|message|cursor|page|pagination|next|prev|info|has|end|first|after|limit|offset|skip|start|max|total|"
    "count|result|token|filter|sort|order|desc|asc|dir|col|search|find|selector|field|include|all|doc|row|get|"
    "create|update|delete|set|add|patch|new|restore|rename|name|key|value|slug|at|on|by|is|me|current|ok|like|any|"
    "from|to|gte|lte|descending|view|type|string|int|null|true|false|fragment|admin"
)


def stem(word):
    word = word.lower()
    return word[:-3] + "y" if word.endswith("ies") else re.sub("(?<=us)es$|(?<![su])s$", "", word)


def own_words(entries):
    """The stems of member names and route words that no value of the application's data holds."""
    named, spoken = set(), set()
    for entry in entries:
        named.update(WORD.findall(urlsplit(entry["request"]["url"]).path))
        try:
            body = json.loads(entry["response"]["content"].get("text") or "")
        except ValueError:
            continue
        failed = entry["response"]["status"] >= 400 or (isinstance(body, dict) and "errors" in body)
        for path, value in leaves(body):
            named.update(word for step in path if isinstance(step, str) for word in WORD.findall(step))
            if isinstance(value, str) and not failed and "://" not in value and path[-1:] != ("__typename",):
                spoken.update(WORD.findall(value))
        spoken.update(
            WORD.findall(" ".join(re.findall(r"\b(?:q|search)=[^&]*", unquote_plus(entry["request"]["url"]))))
        )
    stems = {stem(word) for word in named if word.isalpha()} - set(map(stem, spoken))
    return {
        word
        for word in stems
        if len(word) > 2 and not CONVENTIONAL.fullmatch(word) and re.search("[g-z]", word)
    }


def invented(word):
    digest = hashlib.sha256(word.encode()).digest()
    return "".join("bdgklmnprtvz"[digest[i] % 12] + "aiou"[digest[i + 3] % 4] for i in range(3)) + "n"


def renamed(paths, folder, chosen=None):
    """Write each recording again with the application's own words replaced throughout, and give the paths.

    `chosen` replaces only some stems instead, each by a singular and a plural.
    """
    hars = [json.loads(gzip.decompress(path.read_bytes())) for path in paths]
    words = chosen or own_words([entry for har in hars for entry in har["log"]["entries"]])

    def respelled(match):
        word = match[0]
        if stem(word) not in words:
            return word
        is_plural = stem(word) != word.lower()
        new = chosen[stem(word)][is_plural] if chosen else invented(stem(word)) + "s" * is_plural
        return new.upper() if word.isupper() else new.capitalize() if word[0].isupper() else new

    written = []
    for path, har in zip(paths, hars, strict=True):
        for entry in har["log"]["entries"]:
            request, response = entry["request"], entry["response"]
            places = [(request, "url"), (request.get("postData", {}), "text"), (response["content"], "text")]
            places += [
                (header, "value") for header in response["headers"] if header["name"].lower() == "link"
            ]
            for holder, member in places:
                if holder.get(member):
                    holder[member] = WORD.sub(respelled, holder[member])
        written.append(folder / path.stem)
        written[-1].write_text(json.dumps(har))
    return written, words
