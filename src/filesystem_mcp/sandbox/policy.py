"""Which names are denied, and which can be read but not written."""

from __future__ import annotations

import operator
import os
import re
from collections.abc import Iterable, Sequence, Set
from enum import Enum, IntEnum, auto
from itertools import takewhile

from filesystem_mcp.globs import PatternSet, expand_braces, translate
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import fold, plain_spaces
from filesystem_mcp.sandbox.roots import real_location

SECRETS = (
    *(".env", ".env.*", ".npmrc", ".pypirc", ".netrc", ".pgpass", ".git-credentials", ".mcpregistry_*_token"),
    *(".aws/credentials", ".aws/config", ".kube/config", ".docker/config.json", ".ssh/**", ".gnupg/**"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.crt", "*.cer"),
    *("*id_rsa*", "*id_dsa*", "*id_ed25519*", "*id_ecdsa*"),
)
SAMPLES = (".env.example", ".env.sample", ".env.template")
WRITE_PROTECTED = (
    *(".git", ".git/**"),
    *(".mcp.json", ".vscode/mcp.json", ".vs/mcp.json", ".cursor/mcp.json", "claude_desktop_config.json"),
)
TEMPORARY_PREFIX = ".filesystem-mcp-tmp-"


class Protection(IntEnum):
    NONE = 0
    READ_ONLY = 1
    DENIED = 2


class _Rule(Enum):
    DENY = auto()
    ALLOW = auto()
    SECRET = auto()
    SECRET_UNLESS_SAMPLE = auto()
    SAMPLE = auto()
    WRITE_PROTECT = auto()
    LEADS_TO_PROTECTED = auto()


class Policy:
    """Patterns ignore case, Unicode form and the kind of space. `private` places are the server's own."""

    def __init__(
        self,
        *,
        deny: Sequence[str] = (),
        allow: Sequence[str] = (),
        defaults: bool = True,
        private: Iterable[Location] = (),
    ) -> None:
        globs = {_Rule.DENY: [*deny, TEMPORARY_PREFIX + "*"], _Rule.ALLOW: list(allow)}
        if defaults:
            globs[_Rule.SECRET] = [glob for glob in SECRETS if glob != ".env.*"]
            globs[_Rule.SECRET_UNLESS_SAMPLE] = [".env.*"]
            globs[_Rule.SAMPLE] = list(SAMPLES)
            globs[_Rule.WRITE_PROTECT] = list(WRITE_PROTECTED)
        rules = [(rule, form) for rule, group in globs.items() for glob in group for form in _forms(glob)]
        rules += [(_Rule.DENY, _key(_literal(_slashed(location)))) for location in private]
        # A Root or a grant may lie inside a folder that is denied by its whole path.
        rules += [(rule, glob + "/**") for rule, glob in rules if rule is _Rule.DENY and _is_absolute(glob)]
        rules += [
            (_Rule.LEADS_TO_PROTECTED, glob[:index])
            for rule, glob in rules
            if rule is not _Rule.ALLOW
            for index, character in enumerate(glob)
            if character == "/" and glob[:index].strip("*/")
        ]
        self._rules = [rule for rule, _ in rules]
        self._patterns = PatternSet((translate(glob, anchored=_is_absolute(glob)) for _, glob in rules), _key)
        self._last_folder: tuple[tuple[str, ...], list[frozenset[_Rule]]] = ((), [])

    def protection(self, location: Location, root_depth: int) -> Protection:
        """Judge `location`. What is in a denied folder is denied too, if that folder is below the root."""
        own = self._matching(_slashed(location))
        for rules in filter(None, self._matching_along(location[:-1])[root_depth:]):
            if _judge(rules | (own & {_Rule.ALLOW})) is Protection.DENIED:
                return Protection.DENIED
        return _judge(own) if own else Protection.NONE

    def protected_in(self, folder: Location, names: Sequence[str]) -> dict[str, Protection]:
        """Judge the entries of a folder that isn't itself denied. Unprotected ones are left out."""
        hits = self._patterns.select(_slashed(folder).rstrip("/") + "/", names)
        verdicts = {name: _judge({self._rules[i] for i in found}) for name, found in hits.items()}
        return {name: verdict for name, verdict in verdicts.items() if verdict}

    def leads_to_protected(self, location: Location) -> bool:
        """Whether a link here (one named `.ssh`, say) would give its target's files protected names."""
        return _Rule.LEADS_TO_PROTECTED in self._matching(_slashed(location))

    def _matching(self, path: str) -> frozenset[_Rule]:
        return frozenset(map(self._rules.__getitem__, self._patterns.matching(path)))

    def _matching_along(self, names: tuple[str, ...]) -> list[frozenset[_Rule]]:
        """Return the rules for each folder on the way. Those shared with the last path are known already."""
        last, known = self._last_folder
        if names == last:
            return known
        shared = len(list(takewhile(bool, map(operator.eq, last, names))))
        known = known[:shared] + [
            self._matching(_slashed(Location(names[: depth + 1]))) for depth in range(shared, len(names))
        ]
        self._last_folder = names, known  # replaced whole, so threads need no lock
        return known


def _judge(rules: Set[_Rule]) -> Protection:
    if _Rule.DENY in rules:
        return Protection.DENIED
    if not rules or _Rule.ALLOW in rules:
        return Protection.NONE
    if _Rule.SECRET in rules or (_Rule.SECRET_UNLESS_SAMPLE in rules and _Rule.SAMPLE not in rules):
        return Protection.DENIED
    return Protection.READ_ONLY if _Rule.WRITE_PROTECT in rules else Protection.NONE


def _forms(glob: str) -> list[str]:
    """Return the spellings that a pattern stands for. An absolute one also covers its folders' real path."""
    forms = []
    for alternative in expand_braces(glob.replace(os.sep, "/")):
        spelt = os.path.expanduser(alternative).replace(os.sep, "/").removeprefix("./").rstrip("/")
        forms.append(spelt)
        if _is_absolute(spelt):
            forms.append(_slashed(real_location(spelt)))
    forms += [form.replace("[", "[[]") for form in forms]  # "[old] notes" is more likely a name than a class
    return list(dict.fromkeys(map(_key, forms)))


def _key(path: str) -> str:
    return fold(plain_spaces(path))


def _literal(path: str) -> str:
    return re.sub(r"[\\*?\[]", r"\\\g<0>", path)


def _is_absolute(glob: str) -> bool:
    return glob.startswith("/") or os.path.isabs(glob)


def _slashed(location: Location) -> str:
    return location[0].replace(os.sep, "/") + "/".join(location[1:])
