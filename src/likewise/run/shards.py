"""Splitting a suite among machines that do not talk to each other."""

import hashlib
from collections.abc import Iterable

from likewise.core.case import Case
from likewise.core.errors import LikewiseError


def shard_of(id: str, count: int) -> int:
    """From 1. It depends on the id alone, so adding a case moves no other."""
    return int.from_bytes(hashlib.sha256(id.encode(errors="surrogatepass")).digest()[:8]) % count + 1


def cases_in_shard(cases: Iterable[Case], number: int, count: int) -> list[Case]:
    if not 1 <= number <= count:
        raise LikewiseError(f"there is no shard {number}/{count}: the first number is from 1 to the second")
    return [case for case in cases if shard_of(case.id, count) == number]
