"""What FastAPI cannot know about this API, added to its OpenAPI document so that clients generate from it."""

from typing import Any

from fastapi import FastAPI

from leafid.api.middleware.guard import ADMIN, needed_role
from leafid.api.problems import MEDIA_TYPE

Json = dict[str, Any]

DESCRIPTION = """\
**Keys.** Send one as `Authorization: Bearer KEY`, or outside `/admin` as `?api-key=KEY`. It is checked before
the body is read. On a closed service, the picture URLs in an answer are signed: each opens one picture for
one to two hours, or until the key is revoked.

**Lists.** A paged route gives `total` and `next`. Pass `next` as `after` until it is null. The filters of an
admin list can be combined, and one that is unknown or repeated gets 422.

**Caching.** The public lists have an `ETag`, and may be cached on an open service. A browser may keep a
public picture for a minute, also once it is hidden. Other answers carry `Cache-Control: no-store`.

**Limits.** A JSON body may have 200 kB, a form 200 parts, and a text field 10 kB.

**Errors** outside `/v2` are RFC 9457 problem documents with a stable `code`. After a 503, wait `Retry-After`
seconds; sending an upload again is safe. Every response has an `X-Request-ID`, which the client may choose.
"""

SECURITY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer", "description": "An API key, or the admin token"},
    "api_key": {"type": "apiKey", "in": "query", "name": "api-key", "description": "Not for `/admin`"},
}


class DocumentedApp(FastAPI):
    def openapi(self) -> Json:
        if not self.openapi_schema:
            _complete(super().openapi())
        return super().openapi()


def _complete(document: Json) -> None:
    components = document["components"]
    components["securitySchemes"] = SECURITY_SCHEMES
    for path, operations in document["paths"].items():
        for operation in operations.values():
            if security := _security(path):
                operation["security"] = security
            if form := operation.get("requestBody", {}).get("content", {}).get("multipart/form-data"):
                _describe_form(operation, components["schemas"][_name(form["schema"])])
            for response in operation["responses"].values():
                content = response.get("content", {})
                for media_type in list(content):
                    if _name(content[media_type].get("schema", {})) == "Problem":
                        content[MEDIA_TYPE] = content.pop(media_type)


def _name(reference: Json) -> str:
    return str(reference.get("$ref", "")).rpartition("/")[2]


def _security(path: str) -> list[Json]:
    """The guard goes by the path. An empty entry says that an open service needs no key."""
    if path.startswith(ADMIN):
        return [{"bearer": []}]
    keyed: list[Json] = [{"bearer": []}, {"api_key": []}]
    if needed_role(path, require_key=False):
        return keyed
    return [*keyed, {}] if needed_role(path, require_key=True) or path == "/whoami" else []


def _describe_form(operation: Json, form: Json) -> None:
    """A form has no null. Where only the picture is required, the options are query parameters too."""
    for name, field in form["properties"].items():
        field |= field.pop("anyOf", [{}])[0]
        value = field.get("items", field)
        if value.pop("contentMediaType", None):
            value["format"] = "binary"
        elif len(form["required"]) == 1:
            parameter = {"name": name, "in": "query", "description": field.get("description", "")}
            operation.setdefault("parameters", []).append(parameter | {"schema": dict(field)})
            field.pop("default", None)  # a client would send it, and the form wins over the query
