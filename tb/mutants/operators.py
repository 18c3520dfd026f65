"""The small changes that can be made to an expression."""

import re
from typing import Iterator, Optional, Sequence

from tb.mutants.sites import Role, Site, Token, find

BINARY = {
    "<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "==",
    "&&": "||", "||": "&&", "&": "|", "|": "&", "^": "|", "<<": ">>", ">>": "<<",
    "+": "-", "-": "+", "*": "/", "/": "*", "+=": "-=", "-=": "+=", "|=": "&=", "&=": "|=",
}  # fmt: skip
ANYWHERE = {
    "!": "", "~": "", "++": "--", "--": "++",
    "true": "false", "false": "true", "'0": "'1", "'1": "'0",
}  # fmt: skip
RADIX = {"b": (2, "b"), "d": (10, "d"), "h": (16, "x")}


def spell(tokens: Sequence[Token]) -> str:
    """The tokens on one line, with a space wherever the source has a gap."""
    gaps = [False] + [a.end != b.start for a, b in zip(tokens, tokens[1:])]
    return "".join(" " * gap + token.text for gap, token in zip(gaps, tokens))


def nearby_number(text: str) -> Optional[str]:
    """The number with its lowest bit flipped, which keeps its width."""
    if sized := re.fullmatch(r"(\d*')([bdh])(\w+)", text):
        radix, style = RADIX[sized[2]]
        return sized[1] + sized[2] + format(int(sized[3], radix) ^ 1, style)
    if plain := re.fullmatch(r"(0x[0-9a-f]+|\d+)([uUlL]*)", text):
        return format(int(plain[1], 0) ^ 1, "#x" if "x" in text else "d") + plain[2]
    return None


def is_binary(tokens: Sequence[Token], at: int) -> bool:
    """The house style has a space on each side of a binary operator, and of no other."""
    if at == 0 or at + 1 == len(tokens):
        return False
    return tokens[at - 1].end != tokens[at].start and tokens[at].end != tokens[at + 1].start


def sets_a_width(tokens: Sequence[Token]) -> set[int]:
    """The RTL tokens that size a part-select, a cast or a replication."""
    fixed: set[int] = set()
    for at, token in enumerate(tokens):
        following = tokens[at + 1].text if at + 1 < len(tokens) else ""
        if token.text == "[" and find(tokens, at + 1, ":", "]") < find(tokens, at + 1, "]"):
            fixed.update(range(at, find(tokens, at + 1, "]")))
        elif following in ("'", "{") and token.text[0].isdigit():
            fixed.add(at)
        elif token.text == "(" and spell(tokens[find(tokens, at + 1, ")") :]).startswith(")'"):
            fixed.update(range(at, find(tokens, at + 1, ")")))
    return fixed


def token_changes(tokens: Sequence[Token], rtl: bool) -> Iterator[str]:
    fixed = sets_a_width(tokens) if rtl else set()
    for at, token in enumerate(tokens):
        if at in fixed:
            continue
        if token.text in BINARY:
            new = BINARY[token.text] if is_binary(tokens, at) else None
        elif rtl and re.fullmatch(r"\[\d+]", spell(tokens[max(at - 1, 0) : at + 2])):
            new = str(abs(int(token.text) - 1))  # stays within the vector
        else:
            new = ANYWHERE.get(token.text, nearby_number(token.text))
        if new is not None:
            yield spell([*tokens[:at], Token(new, token.start, token.end), *tokens[at + 1 :]])


def changes(site: Site, rtl: bool) -> Iterator[str]:
    """Each text that could stand in the site's place."""
    yield from token_changes(site.tokens, rtl)
    if site.role == Role.CONDITION:
        yield from ("1", "0")
    elif site.role == Role.STATEMENT:
        yield "(void)0"
    elif site.role == Role.REGISTER:
        yield spell(site.target[:-1])
    elif site.role == Role.WIRE and not re.fullmatch(r"\d*'\w+", spell(site.tokens)):
        yield "'0"
