"""JSON Schema for editors, from the tables that validate."""

from typing import Any, Literal

from pydantic.json_schema import GenerateJsonSchema

from likewise.suite.schema.case_keys import CaseKeys
from likewise.suite.schema.config_keys import config_shape
from likewise.suite.schema.shapes import spellings


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def typed_dict_schema(self, schema: Any) -> dict[str, Any]:
        described: dict[str, Any] = super().typed_dict_schema(schema) | {"additionalProperties": False}
        properties = described["properties"]
        for key in list(properties):
            for older in spellings(key)[1:]:
                properties[older] = properties[key] | {"description": f"Older spelling of {key}.", "deprecated": True}
                if key in described.get("required", ()):
                    described["required"].remove(key)
                    described.setdefault("allOf", []).append({"oneOf": [{"required": [key]}, {"required": [older]}]})
        return described


def json_schema(which: Literal["config", "cases"], keys: CaseKeys) -> dict[str, Any]:
    extra = {}
    if which == "config":
        sides = {"required": ["ref"], "anyOf": [{"required": [name]} for name in spellings("port")]}
        extra = {"anyOf": [sides, {"required": ["rules"]}, {"required": ["layers"]}]}
        title, shape = "likewise.toml", config_shape(keys.defaults)
    else:
        title, shape = "likewise case file", keys.file(keys.case)
    return {"$schema": _Generator.schema_dialect, "title": title, **_Generator(by_alias=False).generate(shape), **extra}
