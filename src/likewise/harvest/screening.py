"""What must not be written, however faithful it is: secrets, and text that a case file cannot hold."""

import json
import os
import re
from base64 import b64decode
from collections.abc import Iterable

from likewise.core.case import Case, Fixture
from likewise.core.content import read_content
from likewise.core.errors import Place
from likewise.core.text import to_bytes
from likewise.harvest.uses import Cause, Draft, Use
from likewise.programs.secrets import redaction
from likewise.storage.case_files import case_as_data

_BYTES = re.compile(r'"\$bytes": "((?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)"')


class Screen:
    """Knows each secret's value in likewise's own environment, and the `others` that the tests gave it."""

    def __init__(self, names: Iterable[str], others: Iterable[tuple[str, str]] = ()) -> None:
        values = {*((name, os.environ.get(name, "")) for name in names), *others}
        redactions = (redaction({name: value}) for name, value in sorted(values, key=lambda pair: -len(pair[1])))
        self._hiders = [each.hide for each in redactions if each]

    def hidden(self, text: str) -> str:
        for hider in self._hiders:
            text = hider.in_text(text)
        return text

    def marked(self, draft: Draft) -> Draft:
        """The draft, with each use that may not be written marked as unfit."""
        around = self._holds_secret([*map(to_bytes, (draft.name, *draft.tests)), *_parts_of(draft.files)])
        return draft._replace(uses=tuple(self._marked(use, around) for use in draft.uses))

    def _marked(self, use: Use, secret_around: bool) -> Use:
        step = use.step
        bare = step._replace(stdin=b"", fixtures=tuple(each._replace(content=b"") for each in step.fixtures))
        text = json.dumps(case_as_data(Case("", Place(""), (bare,))), ensure_ascii=False)
        parts = [text.encode(errors="replace"), *map(to_bytes, step.argv), read_content(step.stdin)]
        parts += map(b64decode, _BYTES.findall(text))  # a short secret has no spelling of its own in base64
        if secret_around or self._holds_secret([*parts, *_parts_of(step.fixtures)]):
            return use._replace(unfit=Cause.SECRET, detail="")
        if parts[0].decode() != text:
            return use._replace(unfit=Cause.NO_FORM, detail="it holds text that is not valid Unicode")
        return use

    def _holds_secret(self, parts: Iterable[bytes]) -> bool:
        return any(hider.in_bytes(part) != part for part in parts for hider in self._hiders)


def _parts_of(fixtures: Iterable[Fixture]) -> list[bytes]:
    return [part for each in fixtures for part in (to_bytes(each.path), read_content(each.content))]
