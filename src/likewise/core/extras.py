"""The comparators that need libraries which are installed only on request."""

from importlib.util import find_spec

_MODULES = {"npy": ("numpy",), "parquet": ("pyarrow",), "image": ("pillow", "numpy")}
_IMPORTED_AS = {"pillow": "PIL"}


def lacking_extra(comparator: str) -> str | None:
    """What to install before this comparator can work. Its extra has its name."""
    missing = [name for name in _MODULES.get(comparator, ()) if not find_spec(_IMPORTED_AS.get(name, name))]
    if not missing:
        return None
    advice = f"install likewise with its extra `{comparator}`, or run `pip install {' '.join(missing)}`"
    return f"{comparator} needs {' and '.join(missing)}; {advice}"
