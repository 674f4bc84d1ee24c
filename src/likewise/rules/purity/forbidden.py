"""What makes one node of a Python function's syntax tree nondeterministic."""

import ast
import re
from collections.abc import Iterator

from likewise.rules.purity.names import COMPREHENSIONS, Meaning, Scope

# The first match of a dotted name, or of its leading parts, gives its kind. An empty kind is an exception.
_NAMES = {
    "": r"""math\.(isqrt|gcd|lcm|comb|perm|factorial|prod|floor|ceil|trunc) | \w*io\.(StringIO|BytesIO)
        | (os|posix)\.(fspath|sep|PathLike) | (os\.path|posixpath)\.(join|split\w*|basename|dirname|normpath|isabs)
        | os\.path$ | urllib\.parse | http\.HTTPStatus""",
    "clock": r"""time\.\w+ | timeit\.\w+ | (os|posix)\.times
        | datetime\.date(time)?\.(now|utcnow|today|fromtimestamp|astimezone)""",
    "randomness": r"""(_?random|secrets|numpy\.random)\.\w+ | uuid\.(uuid[14678]|getnode)
        | (os|posix)\.(urandom|getrandom|getpid) | builtins\.hash""",
    "threads": r"(threading|_thread|multiprocessing|concurrent)\.\w+ | (os|posix)\.fork",
    "async": r"(_?asyncio|trio|anyio)\.\w+",
    "io": r"""builtins\.(open|print|input|breakpoint) | sys\.(std(in|out|err)|argv) | (codecs|gzip|bz2|lzma)\.open
        | (os|posix|posixpath|genericpath|_?io|_?socket|ssl|select|subprocess|shutil|tempfile|glob|fileinput|logging
          |_?sqlite3|shelve|dbm|tarfile|zipfile|getpass|locale|platform|urllib|http|smtplib|requests|httpx)\.\w+
        | pathlib\.[\w.]*Path\.(open|read\w+|write_\w+|exists|is_(file|dir|symlink)|l?stat|iterdir|r?glob|walk|cwd|home
          |resolve|absolute|expanduser|touch|mkdir|rmdir|unlink|rename|replace|chmod|\w+link_to)""",
    "float": r"builtins\.(float|complex)(\.fromhex)?$ | (c?math|statistics)\.\w+ | _?operator\.i?truediv",
}
_PATTERNS = {kind: re.compile(rf"(?:{names})(?:\.|$)", re.VERBOSE) for kind, names in _NAMES.items()}
_FILE_METHODS = {"read_text", "read_bytes", "write_text", "write_bytes", "iterdir"}
_ORDER_KEEPING_METHODS = {"join", "extend", "fromkeys", "format"}
_ORDER_KEEPING = re.compile(
    r"builtins\.(list|tuple|dict|iter|enumerate|zip|map|filter|str|repr)$|itertools\.|_?functools\.reduce|.*\.deque$"
)
_ORDER_FREE = {f"builtins.{name}" for name in ("sorted", "min", "max", "sum", "any", "all", "set", "frozenset")}


def kinds_of(node: ast.AST, parent: ast.AST | None, scope: Scope) -> Iterator[str]:
    match node:
        case ast.AsyncFunctionDef() | ast.Await() | ast.AsyncFor() | ast.AsyncWith():
            yield "async"
        case ast.Constant(value=float() | complex()) | ast.BinOp(op=ast.Pow(), right=ast.UnaryOp(op=ast.USub())):
            yield "float"
        case ast.BinOp(left=left, op=ast.Div()) | ast.AugAssign(target=left, op=ast.Div()):
            if not any(meaning.name.startswith("pathlib.") for meaning in scope.meanings(left)):
                yield "float"
        case ast.Attribute(attr=name) if name in _FILE_METHODS and not scope.meanings(node):
            yield "io"
        case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()):
            yield from _named_kind(scope.meanings(node))
    if any(map(scope.is_set, _iterated(node, scope))) and not _order_is_dropped(node, parent, scope):
        yield "set-iteration"


def _named_kind(meanings: list[Meaning]) -> Iterator[str]:
    for meaning in meanings:
        kind = next((kind for kind, pattern in _PATTERNS.items() if pattern.match(meaning.name)), "")
        if kind and not meaning.instance:  # where an instance is made or used is reported, not each mention of it
            yield kind
            return


def _iterated(node: ast.AST, scope: Scope) -> list[ast.expr]:
    """The operands whose order can show in what `node` does."""
    match node:
        case ast.For(iter=source) | ast.YieldFrom(value=source) | ast.FormattedValue(value=source):
            return [source]
        case ast.Starred(value=source, ctx=ast.Load()):
            return [source]
        case ast.Assign(targets=[ast.Tuple(elts=[_, _, *_]) | ast.List(elts=[_, _, *_])], value=source):
            return [source]
        case ast.ListComp() | ast.DictComp() | ast.GeneratorExp():
            return [loop.iter for loop in node.generators]
        case ast.Call(func=ast.Attribute(value=source, attr="pop"), args=[]):
            return [source]
        case ast.Call(func=ast.Attribute(attr=name), args=arguments) if name in _ORDER_KEEPING_METHODS:
            return arguments
        case ast.Call(func=callee, args=arguments):
            if any(_ORDER_KEEPING.match(meaning.name) for meaning in scope.meanings(callee)):
                return arguments
    return []


def _order_is_dropped(node: ast.AST, parent: ast.AST | None, scope: Scope) -> bool:
    if isinstance(parent, ast.Call) and isinstance(node, (*COMPREHENSIONS, ast.Call, ast.Starred)):
        takes_one = isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
        return not takes_one and any(meaning.name in _ORDER_FREE for meaning in scope.meanings(parent.func))
    return isinstance(parent, ast.Set) and isinstance(node, ast.Starred)
