"""From a form to the Python value that it stands for. `Decoder().decode(form)` is the way in."""

from __future__ import annotations

import base64
import datetime
import decimal
import enum
import importlib
import re

from .forms import Fault
from .names import find as find_in
from .standard import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def _read_moment(text: str) -> Any:
    kind: Any = datetime.time if text[2:3] == ":" else datetime.datetime if len(text) > 10 else datetime.date
    return kind.fromisoformat(text.replace("Z", "+00:00"))


_READERS: dict[str, Any] = {
    "$tuple": tuple,
    "$set": set,
    "$dict": dict,
    "$bytes": lambda text: base64.b64decode(text, validate=True),
    "$float": float,
    "$decimal": decimal.Decimal,
    "$datetime": _read_moment,
    "$duration": lambda seconds: datetime.timedelta(microseconds=int(decimal.Decimal(str(seconds)) * 10**6)),
    "$missing": lambda name: getattr(importlib.import_module("pandas"), {"NA": "NA", "NaT": "NaT"}[name]),
}
_TAGS = (*_READERS, "$ref", "$object", "$array", "$frame", "$series", "$index")
_TABLE_KEYS = {
    "$frame": ["columns", "index", "dtypes", "library", "class", "attrs", "attributes"],
    "$series": ["name", "index", "dtype", "library", "class", "attrs", "attributes"],
}
# The standard library's classes that are built from their `$value`, each with whether that is a tuple of arguments.
_STANDARD = {
    **dict.fromkeys(["builtins:frozenset", "builtins:bytearray", "uuid:UUID", "builtins:memoryview"], False),
    **dict.fromkeys(["collections:deque", "collections:Counter", "collections:OrderedDict"], False),
    **dict.fromkeys(["pathlib:PosixPath", "pathlib:PurePosixPath", "pathlib:PureWindowsPath"], False),
    **dict.fromkeys(["builtins:complex", "builtins:range", "datetime:timedelta", "fractions:Fraction"], True),
}
_STANDARD_NAMES = {name.partition(":")[2]: name for name in _STANDARD}
_NUMPY_SCALAR = re.compile(r"(u?int|float|complex|datetime|timedelta)\d+|bool|str_|bytes_|void|record|dtype")
_PANDAS_SCALARS = ("Timestamp", "Timedelta", "Period", "Interval")


class Decoder:
    """Decodes arguments. `find` gives the class or function of a name, and `passed` has the kept objects met so far."""

    def __init__(self, find: Callable[[str], Any] | None = None, kept: dict[str, Any] | None = None) -> None:
        self.find = find or (lambda name: find_in(name, None, {}))
        self._kept = kept or {}
        self.passed: dict[str, Any] = {}

    def decode(self, form: Any) -> Any:
        if isinstance(form, list):
            return [self.decode(item) for item in form]
        if not isinstance(form, dict):
            return form
        if not any(key.startswith("$") for key in form):
            return self.members(form)
        if "$call" in form:
            return self._called(form)
        (tag, body), *others = form.items()
        if others or tag not in _TAGS:
            raise Fault(f"{', '.join(form)} is no known form (a key that starts with $ goes in a $dict)")
        if tag in ("$tuple", "$set", "$dict") and not isinstance(body, list):
            raise Fault(f"{tag} takes a list")
        if tag == "$ref":
            if body not in self._kept:
                raise Fault(f"nothing is kept as {body}")
            return self.passed.setdefault(body, self._kept[body])
        try:
            return self._tagged(tag, body)
        except Fault:
            raise
        except ImportError as error:
            raise Fault(f"an argument is a {tag}, which this side cannot build: {error}") from None
        except Exception as error:
            cause = f"{error} is unknown or missing" if type(error) is KeyError else error
            raise Fault(f"an argument is no valid {tag}: {cause}") from None

    def members(self, forms: dict[str, Any]) -> dict[str, Any]:
        return {name: self.decode(form) for name, form in forms.items()}

    @staticmethod
    def full(body: Any, required: list[str], optional: list[str]) -> dict[str, Any]:
        """The body of an array or the like with its keys checked. A list stands for its `data`."""
        body = body if isinstance(body, dict) else {"data": body}
        if not set(required) <= set(body) <= {*required, *optional}:
            raise ValueError(f"it has {', '.join(body) or 'no keys'}, and takes {', '.join(required + optional)}")
        return body  # type: ignore[no-any-return]

    def _tagged(self, tag: str, body: Any) -> Any:
        if tag == "$object":
            return self._object(body)
        if tag == "$array":
            return _forms_of("numpy").array_from(body, self)
        if tag == "$index":
            return _forms_of("pandas").index_from(body, self)
        if tag not in _TABLE_KEYS:
            return _READERS[tag](str(body) if tag == "$decimal" else self.decode(body))
        if tag == "$frame" and not isinstance(body, dict):
            raise ValueError("it takes a list for each column, as in {x: [1, 2]}")
        if tag == "$frame" and not isinstance(body.get("data"), dict):
            body = {"data": body}
        body = self.full(body, ["data"], _TABLE_KEYS[tag])
        if body.get("library", "pandas") not in ("pandas", "polars"):
            raise ValueError("its library should be pandas or polars")
        forms = _forms_of(body.get("library", "pandas"))
        return forms.frame_from(body, self) if tag == "$frame" else forms.series_from(body, self)

    def _called(self, form: dict[str, Any]) -> Any:
        name, args, kwargs = form["$call"], form.get("args", []), form.get("kwargs", {})
        is_valid = isinstance(name, str) and isinstance(args, list) and isinstance(kwargs, dict)
        if not is_valid or form.keys() - {"$call", "args", "kwargs"}:
            raise Fault("$call takes a name, and beside it a list `args` and a mapping `kwargs`")
        function, args, kwargs = self.find(name), self.decode(args), self.members(kwargs)
        try:
            return function(*args, **kwargs)
        except (Exception, SystemExit) as error:
            raise Fault(f"building an argument, {name} raised {type(error).__name__}: {error}") from None

    def _object(self, body: dict[str, Any]) -> Any:
        name = body.get("$class")
        if name is None:
            return Record(**self.members(body))
        try:
            kind = find_in(f"builtins:{name}", None, {}) if name in ("frozenset", "bytearray") else self.find(name)
        except Fault:
            if (value := self._of_another_module(name, body)) is None:
                raise
            return value
        if isinstance(kind, enum.Enum):
            return kind
        home = str(getattr(kind, "__module__", "")).partition(".")[0]
        if f"{home}:{name}" in _STANDARD or home in ("numpy", "pandas", "datetime", "collections"):
            value = self._of_another_module(name, body)
            if value is not None:
                return value
        members = self.members({key: form for key, form in body.items() if key != "$class"})
        if "$fields" in members:
            return kind(*members["$value"])
        return kind(members["$value"]) if "$value" in members else kind(**members)

    def _of_another_module(self, name: str, body: dict[str, Any]) -> Any:
        """The value, if its class is one of the standard library, numpy or pandas that the encoder names so."""
        if name == "SimpleNamespace":
            return find_in("types:SimpleNamespace", None, {})(
                **self.members({k: body[k] for k in body if k != "$class"})
            )
        if "$value" not in body:
            return None
        if _NUMPY_SCALAR.fullmatch(name):
            return _forms_of("numpy").scalar_from(body, self)
        if name in _PANDAS_SCALARS:
            return _forms_of("pandas").scalar_from(body, self)
        value = self.decode(body["$value"])
        if name in ("datetime", "time"):
            return _zoned(value, body.get("$zone")).replace(fold=body.get("$fold", 0))
        if name == "iterator":
            return iter(value)
        if name == "defaultdict":
            return find_in("collections:defaultdict", None, {})(None, value)
        if "$order" in body:
            value = [(key, value[key]) for key in self.decode(body["$order"])]
        if name not in _STANDARD_NAMES:
            return None
        kind = find_in(_STANDARD_NAMES[name], None, {})
        return kind(*value) if _STANDARD[_STANDARD_NAMES[name]] and isinstance(value, (tuple, list)) else kind(value)


def _zoned(moment: Any, zone: str | None) -> Any:
    if zone is None:
        return moment
    try:
        return moment.replace(tzinfo=importlib.import_module("zoneinfo").ZoneInfo(zone))
    except (ImportError, KeyError, ValueError):  # only an abbreviation is known of it
        return moment.replace(tzinfo=datetime.timezone(moment.utcoffset(), zone))


def _forms_of(library: str) -> Any:
    return importlib.import_module(f".{library}_forms", __package__)
