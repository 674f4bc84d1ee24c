"""For each grammar, which nodes define something and what they call it."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple

from likewise.surface.source.languages import field_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

Role = Literal["class", "function", "method", "namespace", "impl", "wrapper", "skip"]


class Found(NamedTuple):
    """What a node defines; `inside` is where to look for more. An `impl` holds methods; a `wrapper` is no scope."""

    role: Role
    name: str = ""
    inside: "Node | None" = None


Finder = Callable[["Node"], Found | None]
_SKIP = Found("skip")
_C_KEYWORDS = ("if", "for", "while", "switch", "catch", "noexcept", "decltype", "__attribute__")


def _name(node: "Node | None") -> str:
    return " ".join(text_of(node).strip("'\"").split())


def _skip(node: "Node") -> Found:
    return _SKIP


def _named(role: Role) -> Finder:
    return lambda node: Found(role, _name(field_of(node, "name")), field_of(node, "body"))


def _with_body(role: Role) -> Finder:
    return lambda node: _named(role)(node) if field_of(node, "body") else _SKIP


def _c_name(node: "Node | None") -> str:
    """The dotted name: `A.b` for `A<T>::b`."""
    parts = []
    while node and node.type == "qualified_identifier":
        scope = field_of(node, "scope")
        parts.append(text_of(field_of(scope, "name") or scope))
        node = field_of(node, "name")
    name = _name(field_of(node, "name") or node)
    if node and node.type == "operator_cast":
        name = name.partition("(")[0]
    return ".".join(filter(None, [*parts, re.sub(r" (?!\w)|(?<!\w) ", "", name).replace("::", ".")]))


def _declared(node: "Node | None") -> "tuple[Node | None, Node | None]":
    """The name at the heart of a declarator, and its parameters if it has any."""
    parameters = None
    while node and node.type.endswith("declarator"):
        parameters = field_of(node, "parameters") or parameters
        inner = (child for child in node.named_children if child.type.endswith(("declarator", "identifier", "name")))
        node = field_of(node, "declarator") or next(inner, None)
    return node, parameters


def _c_function(node: "Node") -> Found:
    if any(child.type in ("delete_method_clause", "pure_virtual_clause") for child in node.children):
        return _SKIP
    declarator, parameters = _declared(field_of(node, "declarator"))
    name = _c_name(declarator)
    is_named = (parameters or "operator " in name) and name not in _C_KEYWORDS
    return Found("function", name if is_named else "")


def _c_type(node: "Node") -> Found:
    name, body = _c_name(field_of(node, "name")), field_of(node, "body")
    if not name and node.parent and node.parent.type == "type_definition":
        name = _c_name(_declared(field_of(node.parent, "declarator"))[0])
    return Found("class", name, body) if name and body else _SKIP


def _cpp_namespace(node: "Node") -> Found:
    return Found("namespace", _c_name(field_of(node, "name")), field_of(node, "body"))


def _c_conditional(node: "Node") -> Found | None:
    disabled = text_of(field_of(node, "condition")) == "0"
    return Found("wrapper", inside=field_of(node, "alternative")) if disabled else None


_RUST_TEST = re.compile(r"#\[(?:(?:\w+::)*(?:test|bench)[](]|cfg\((?:test\)|all\((?:[^()]*,)?test[,)]))")


def _unless_test(finder: Finder) -> Finder:
    def guarded(node: "Node") -> Found | None:
        before = node.prev_named_sibling
        while before and before.type in ("attribute_item", "line_comment", "block_comment"):
            if _RUST_TEST.match("".join(text_of(before).split())):
                return _SKIP
            before = before.prev_named_sibling
        return finder(node)

    return guarded


def _rust_impl(node: "Node") -> Found:
    owner = field_of(node, "type")
    while inner := field_of(owner, "type") or field_of(owner, "name") or field_of(owner, "trait"):
        owner = inner
    return Found("impl", _name(owner), field_of(node, "body"))


def _go_method(node: "Node") -> Found:
    receiver = field_of(node, "receiver")
    written = "".join(text_of(field_of(child, "type")) for child in (receiver.named_children if receiver else ()))
    return Found("method", f"{written.partition('[')[0].strip('*() ')}.{_name(field_of(node, 'name'))}")


_JS_FUNCTIONS = ("function_expression", "arrow_function", "generator_function")
_JS_TRANSPARENT = ("parenthesized_expression", "as_expression", "satisfies_expression")
_JS_EXPORTS = re.compile(r"^(?:module\.exports|exports|window|globalThis|this)(?:\.|$)")


def _js_binding(target: str, source: str) -> Finder:
    def finder(node: "Node") -> Found | None:
        value = field_of(node, source)
        while value and value.type in (*_JS_TRANSPARENT, "assignment_expression"):
            value = field_of(value, "right") or next(child for child in value.named_children if not child.is_extra)
        if not value:
            return _SKIP
        name = _JS_EXPORTS.sub("", _name(field_of(node, target)))
        is_method = ".prototype" in name
        name = name.replace(".prototype", "")
        if value.type == "object":
            return Found("impl" if is_method else "namespace", name, value)
        name = name or _name(field_of(value, "name")) or "default"
        if value.type == "class":
            return Found("class", name, field_of(value, "body"))
        if value.type in _JS_FUNCTIONS:
            return Found("method" if is_method else "function", name)
        return None

    return finder


def _js_call(node: "Node") -> Found | None:
    """Skips a call, unless it wraps a module: a function called on the spot, or `define`."""
    callee = field_of(node, "function")
    if text_of(field_of(callee, "property")) in ("call", "apply"):
        callee = field_of(callee, "object")
    while callee and callee.type == "parenthesized_expression":
        callee = callee.named_children[-1]
    if callee and (callee.type in _JS_FUNCTIONS or (callee.type == "identifier" and callee.text == b"define")):
        return None
    return _SKIP


def _js_wrapper(node: "Node") -> Found:
    outer = node.parent
    while outer and outer.type in ("parenthesized_expression", "member_expression", "arguments"):
        outer = outer.parent
    return Found("wrapper", inside=field_of(node, "body")) if outer and outer.type == "call_expression" else _SKIP


def _each(types: str, finder: Finder) -> dict[str, Finder]:
    return dict.fromkeys(types.split(), finder)


_C = {
    **_each("struct_specifier union_specifier enum_specifier class_specifier", _c_type),
    **_each("lambda_expression initializer_list requires_expression", _skip),
    "function_definition": _c_function,
    "namespace_definition": _cpp_namespace,
    "preproc_if": _c_conditional,
}
_JS = {
    **_each("class_declaration abstract_class_declaration interface_declaration enum_declaration", _named("class")),
    **_each("function_declaration generator_function_declaration method_definition", _named("function")),
    **_each("internal_module module", _named("namespace")),
    **_each("variable_declarator public_field_definition", _js_binding("name", "value")),
    **_each(" ".join(_JS_FUNCTIONS), _js_wrapper),
    **_each("class class_static_block new_expression array", _skip),
    "field_definition": _js_binding("property", "value"),
    "pair": _js_binding("key", "value"),
    "assignment_expression": _js_binding("left", "right"),
    "export_statement": lambda node: _js_binding("name", "value")(node) if field_of(node, "value") else None,
    "call_expression": _js_call,
}
FINDERS: dict[str, dict[str, Finder]] = {
    **dict.fromkeys(("c", "cpp"), _C),
    **dict.fromkeys(("javascript", "typescript", "tsx"), _JS),
    "rust": {
        **_each("struct_item enum_item union_item trait_item", _unless_test(_named("class"))),
        **_each("const_item static_item macro_definition macro_invocation", _skip),
        "function_item": _unless_test(_named("function")),
        "mod_item": _unless_test(_named("namespace")),
        "impl_item": _unless_test(_rust_impl),
    },
    "go": {
        "function_declaration": _named("function"),
        "method_declaration": _go_method,
        "type_spec": _named("class"),
        "func_literal": _skip,
    },
    "java": {
        **_each("class_declaration interface_declaration enum_declaration record_declaration", _named("class")),
        **_each("method_declaration constructor_declaration compact_constructor_declaration", _with_body("function")),
        **_each("field_declaration constant_declaration block", _skip),
        "annotation_type_declaration": _named("class"),
        "enum_constant": _named("impl"),
    },
    "bash": {"function_definition": _named("function")},
}
