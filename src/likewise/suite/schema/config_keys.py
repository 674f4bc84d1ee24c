"""The keys of the config."""

from likewise.core.suite import Limits
from likewise.suite.schema.shapes import FLAG, Rows, Shape, list_of, number, table, whole_number
from likewise.suite.schema.values import PATH
from likewise.suite.sections.layers import LAYERS_ROWS
from likewise.suite.sections.ledger import ledger_rows
from likewise.suite.sections.postgres import POSTGRES_ROWS
from likewise.suite.sections.rules import RULES_ROWS
from likewise.suite.sections.sides import SIDE_ROWS

_LIMITS = table(
    {
        key: (whole_number(1) if Limits.__annotations__[key] is int else number(gt=0), f"{default:,} if left out.")
        for key, default in Limits._field_defaults.items()
    }
)


def config_shape(defaults: Shape, *, needs_sides: bool = False) -> Shape:
    rows: Rows = {
        "cases": (list_of(PATH), "Case files, folders or globs; the folder cases if left out."),
        "jobs": (whole_number(1), "How many cases run at once; the usable cores if left out."),
        "contain": (FLAG, "Keeps the sides from writing outside the sandbox, and from the network."),
        **SIDE_ROWS,
        "defaults": (defaults, "Keys that every case starts from."),
        "limits": (_LIMITS, "Bounds on time and size."),
        **ledger_rows(defaults),
        **POSTGRES_ROWS,
        **RULES_ROWS,
        **LAYERS_ROWS,
    }
    return table(rows, required=["ref", "port"] if needs_sides else [])
