"""The inputs of Context Use's 18 tools."""

from tests.support.context_use.rules import ID


def _text(longest):
    return {"type": "string", "minLength": 1, "maxLength": longest, "pattern": r"\S"}


def _address(kind):
    return {"type": "string", "pattern": f"^context-use://{kind}/{ID}$"}


_KINDS = ["person", "organization", "location"]
_FLAG = {"type": "boolean"}
_LIMIT = {"type": "integer", "minimum": 1, "maximum": 50}
_PAGING = {"limit": _LIMIT, "cursor": {"type": "string", "minLength": 1, "maxLength": 512}}
_ENTITY = {"name*": _text(160), "description*": _text(600), "entityType": {"enum": [*_KINDS, None]}}
_GUIDE = {"guide_version": {"type": "string"}}
_PAGE = {"markdown*": {"type": "string"}, "temporalCoverage": {"type": ["string", "null"]}, **_GUIDE}
_TYPES = {"enum": ["entity", "knowledge_page", "asset", "record"]}

# A star marks what is required.
_INPUTS = {
    "create_asset_upload": {"name*": _text(160), "allowDuplicate": _FLAG},
    "list_assets": _PAGING,
    "read_asset": {"address*": _address("asset"), "includeDownload": _FLAG},
    "update_asset": {"address*": _address("asset"), "name*": _text(160)},
    "archive_asset": {"address*": _address("asset")},
    "create_entity": {**_ENTITY, "isSelf": _FLAG, "allowDuplicate": _FLAG},
    "list_entities": {**_PAGING, "entityType": {"enum": [*_KINDS, "all", "untyped"]}},
    "read_entity": {"address*": _address("entity")},
    "update_entity": {"address*": _address("entity"), **_ENTITY},
    "archive_entity": {"address*": _address("entity")},
    "search_hypermedia": {
        "query*": _text(1000),
        "resourceTypes": {"type": "array", "items": _TYPES, "minItems": 1, "maxItems": 4},
        "limit": _LIMIT,
    },
    "read_hypermedia_curation_guide": {},
    "create_knowledge_page": {**_PAGE, "allowDuplicate": _FLAG},
    "list_knowledge_pages": _PAGING,
    "read_knowledge_page": {"address*": _address("page")},
    "update_knowledge_page": {
        "address*": _address("page"),
        "expectedRevisionNumber*": {"type": "integer", "minimum": 1},
        **_PAGE,
    },
    "archive_knowledge_page": {"address*": _address("page"), **_GUIDE},
    "read_record": {"address*": _address("record")},
}


def is_write(tool):
    return tool.startswith(("create_", "update_", "archive_"))


def input_schemas(*, later):
    schemas = {}
    for tool, fields in _INPUTS.items():
        if later and is_write(tool):
            fields = {**fields, "changeMessage*": _text(280)}
        schemas[tool] = {
            "type": "object",
            "properties": {name.rstrip("*"): schema for name, schema in fields.items()},
            "required": [name.rstrip("*") for name in fields if name.endswith("*")],
        }
    return schemas
