"""One tolerant parser for the small filter languages that fit in a parameter.

The languages overlap more than they conflict, so one grammar reads them all: `a > 1 AND b LIKE 'x%'`,
`a:>1+b:~'x'`, `a>1 && b~"x"`, `a gt 1 and contains(b,'x')`, `a=gt=1;b==x`, `(a.gt.1,b.eq.x)`,
`(a,gt,1)~and(b,eq,x)`, `a:[1 TO 5] -b:x "some words"`. Only the comma's meaning has to be learned.
"""

from __future__ import annotations

import re
from typing import Literal

from rea_env.errors import NotLearned
from rea_env.jsonvalue import Json
from rea_env.model.query import Steps
from rea_env.runtime.query.conditions import Condition, Term, group
from rea_env.runtime.query.operators import operator_meanings

_MAX_DEPTH = 32
# Repeated groups are atomic, `(?>…)`, and not possessive: Python before 3.11.5 misreads those.
_NAME = r"(?P<name>[^\W\d][\w-]*+(?>(?:[./](?:\w[\w-]*+|`[^`]*+`|\"[^\"]*+\"))*)|`[^`]++`)"
_SYMBOL = r"=[a-z]{2,8}=|:?\??(?:!=|!~|<>|>=|<=|===?|=~|~[=^$]?|[=<>])|:"

_OR = re.compile(r"\s*(?:\|\||~or|or\b(?!\())", re.I)
_AND = re.compile(r"\s*(?:&&|~and|and\b(?!\()|[;+])", re.I)
_OR_CALL = re.compile(r"\s+or(?=\()", re.I)
_AND_CALL = re.compile(r"\s+and(?=\()", re.I)
_NOT = re.compile(r"\s*(?:not\b\.?|[-!](?=[^\W\d]|[(\"#]))", re.I)
_COMMA = re.compile(r"\s*,")
_OPEN = re.compile(r"\s*(and|or)?\(", re.I)
_CLOSE = re.compile(r"\s*\)")
_END = re.compile(r"\s*(?:\)|$)")

_FUNCTION = re.compile(rf"\s*(?P<operator>\w++)\(\s*(?:to(?:lower|upper)\()?{_NAME}\)?\s*,")
_METHOD = re.compile(r"\s*(?P<name>\w[\w.]*)\.(?P<operator>\w++)\((?!\))")
_DELIMITED = re.compile(r"\s*(?P<name>[\w.]+?)(\.|,|\|\||:)(?P<not>not\.)?(?P<operator>\$?[a-z_]++L?)\2")
_SYMBOLIC = re.compile(rf"\s*{_NAME}(?:\s*(?!:)|(?=:(?!//)))(?P<operator>{_SYMBOL})\s*")
_WORDED = re.compile(
    rf"\s*{_NAME}\s+(?P<not>is\s+not\s+|not\s+)?(?P<operator>[a-z_]++)(?:\s+|(?=[(\[]))", re.I
)
_SIGIL = re.compile(r"\s*([#@])(?=\w)")
#: Operators that are English words too are not read as such in a search text.
_WORDED_OPERATORS = re.compile(
    r"i?eq|ne|[gl][te]e?|i?like|in|notin|is|has|between|contains|(starts|ends)_?with", re.I
)

_QUOTED = re.compile(r"""\s*(?:'((?>(?:[^'\\]|\\.|'')*))'|"((?>(?:[^"\\]|\\.)*))"|`([^`]*+)`)""", re.S)
_BARE = re.compile(r"\s*+(?!['\"])((?:[^\s,;+()\[\]{}&|]|\+(?=\d)|&(?!&)|\|(?!\|))+)")
_REST = re.compile(r"[^,()]*+")
_LIST_OPEN = re.compile(r"\s*[(\[{]")
_LIST_CLOSE = re.compile(r"\s*[)\]}]")
_FURTHER_VALUES = re.compile(r"(?:,[\w-]++(?=[,\s)]|$))+")
_TO = re.compile(r"\s+TO\s+")
_MINUS = re.compile(r"-(?=[^\d\s])")


class _Parser:
    def __init__(self, text: str, scope: Steps) -> None:
        self.text, self.scope, self.position, self.depth = text, scope, 0, 0

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self.text, self.position)
        if match:
            self.position = match.end()
        return match

    def refusal(self) -> NotLearned:
        return NotLearned(
            f"The filter cannot be read at character {self.position + 1}",
            "Write it as the examples in the tool's description do.",
        )

    def alternatives(self, comma: str) -> Condition | None:
        parts = [self.conjunction(comma)]
        while self.take(_OR) or self.take(_OR_CALL) or self.take(_COMMA):
            parts.append(self.conjunction(comma))
        return group("or", parts)

    def conjunction(self, comma: str) -> Condition | None:
        parts = [self.unary(comma)]
        while True:
            joined = self.take(_AND) or self.take(_AND_CALL) or (comma == "and" and self.take(_COMMA))
            ends = (_END, _OR, _OR_CALL, _COMMA)
            if not joined and any(pattern.match(self.text, self.position) for pattern in ends):
                return group("and", parts)
            parts.append(self.unary(comma))

    def unary(self, comma: str) -> Condition | None:
        self.depth += 1
        if self.depth > _MAX_DEPTH:
            raise self.refusal()
        if self.take(_NOT):
            condition = group("not", [self.unary(comma)])
        elif opened := self.take(_OPEN):
            condition = self.alternatives((opened[1] or comma).lower())
            if not self.take(_CLOSE):
                raise self.refusal()
        else:
            condition = self.comparison()
        self.depth -= 1
        return condition

    def named(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Take a name and an operator, if the operator is one."""
        match = pattern.match(self.text, self.position)
        if not match or not operator_meanings(match["operator"]):
            return None
        if pattern is _WORDED and not _WORDED_OPERATORS.fullmatch(match["operator"]):
            return None
        self.position = match.end()
        return match

    def comparison(self) -> Condition | None:
        if match := self.named(_METHOD) or self.named(_FUNCTION):
            operand = self.operand()
            if not self.take(_CLOSE):
                raise self.refusal()
        elif match := self.named(_DELIMITED):
            structured = _LIST_OPEN.match(self.text, self.position) or _QUOTED.match(self.text, self.position)
            operand = self.operand() if structured else self.rest(listed=match[2] in (",", "||"))
        elif match := self.named(_WORDED):
            operand = self.operand()
            if match["operator"].lower() == "between" and self.take(_AND):
                operand = [operand, self.operand()]
        elif match := self.named(_SYMBOLIC):
            return self.symbolic(match["name"], match["operator"])
        elif sigil := self.take(_SIGIL):
            return self.term(sigil[1], ":", self.scalar())
        else:
            return Term((*self.scope, ""), self.scalar(), self.scope)
        term = self.term(match["name"], match["operator"].lower(), operand)
        return group("not", [term]) if match.groupdict().get("not") else term

    def symbolic(self, name: str, operator: str) -> Condition | None:
        negated = "!" in operator or operator == "<>" or (operator == ":" and bool(self.take(_MINUS)))
        operator = operator.replace("<>", "=").replace("!", "")
        start, operand = self.position, self.operand()
        if operator == ":" and type(operand) is str and (more := self.take(_FURTHER_VALUES)):
            operand = [operand, *more[0].split(",")[1:]]
        written = self.text[start : self.position]
        if operator == ":" and (_TO.search(written) or ".." in written) and not _QUOTED.match(written):
            operator = "between"
        elif operator == ":" and type(operand) is str and "*" in operand and operand != "*":
            operator = "like"
        term = self.term(name, operator, operand)
        return group("not", [term]) if negated else term

    def term(self, name: str, operator: str, operand: Json) -> Term:
        names = [part.strip('`"') for part in re.split(r"[./]", name)]
        return Term((*self.scope, *names, operator), operand, self.scope)

    def rest(self, *, listed: bool) -> Json:
        values: list[str] = []
        while not values or (listed and self.take(_COMMA)):
            match = self.take(_REST)
            values.append(match[0] if match else "")
        return values if len(values) > 1 else values[0]

    def operand(self) -> Json:
        if not self.take(_LIST_OPEN):
            return self.scalar()
        values = []
        while not self.take(_LIST_CLOSE):
            values.append(self.scalar())
            _ = self.take(_COMMA) or self.take(_TO) or self.take(_OR)
        return values

    def scalar(self) -> str:
        if quoted := self.take(_QUOTED):
            single, double, ticked = quoted.groups()
            text = single.replace("''", "'") if single is not None else double or ticked or ""
            return re.sub(r"\\(['\"\\])", r"\1", text)
        if word := self.take(_BARE):
            return word[1]
        raise self.refusal()


def parse_filter(text: str, scope: Steps, comma: Literal["and", "or"] = "or") -> Condition | None:
    """The condition that `text` states. Its terms' keys begin with `scope`."""
    if not text.strip():
        return None
    parser = _Parser(text.rstrip(), scope)
    condition = parser.alternatives(comma)
    if parser.position < len(parser.text):
        raise parser.refusal()
    return condition
