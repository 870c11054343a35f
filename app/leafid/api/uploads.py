"""Reading uploads straight into memory. Starlette's parser spools them to disk, which is far slower."""

import asyncio
import io
from collections import defaultdict
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar, get_origin

from fastapi import Request
from pydantic import BaseModel, ValidationError
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.requests import ClientDisconnect

from leafid.api.problems import invalid_fields
from leafid.core.errors import InputError, TooLargeError, UnreadableImageError
from leafid.core.settings import MEGABYTE

MAX_PARTS = 200
MAX_FIELD_BYTES = 10_000
MAX_FRAMING_BYTES = 1_000_000  # what is no part's content is parsed slowly, and on the event loop

Options = TypeVar("Options", bound=BaseModel)
T = TypeVar("T")


class File(NamedTuple):
    name: str | None
    data: bytes


@dataclass(frozen=True)
class Upload(Generic[Options]):
    options: Options
    files: Mapping[str, list[File]]


async def read_upload(request: Request, model: type[Options], *, files: Mapping[str, int]) -> Upload[Options]:
    """Read a multipart form, or one file as the raw body.

    `files` names the file fields, each with the most files it takes; the first is required. The options come
    from the form and the query string. An empty one counts as not given.
    """
    service = request.app.state.service
    service.check_room()
    request.state.body_limit = service.settings.max_upload_mb * MEGABYTE
    kind, parameters = parse_options_header(request.headers.get("content-type"))
    required = next(iter(files))
    form = _Form(files)
    if kind == b"multipart/form-data":
        await form.parse(request, parameters.get(b"boundary", b""))
    else:
        body = io.BytesIO()
        async for chunk in request.stream():
            body.write(chunk)
        if body.tell():
            form.files[required].append(File(None, body.getvalue()))
    if not form.files[required]:
        raise InputError(f"There is no picture. Send it in the form field `{required}`, or as the raw body.")
    given = {name: request.query_params.getlist(name) for name in request.query_params} | form.fields
    return Upload(_validate(model, given), form.files)


def documented(model: type[BaseModel], *, files: Mapping[str, int]) -> dict[str, Any]:
    """The `openapi_extra` of a route that calls `read_upload`."""
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})
    binary = {"type": "string", "format": "binary"}
    properties: dict[str, Any] = {
        name: binary if most == 1 else {"type": "array", "items": binary, "minItems": 1, "maxItems": most}
        for name, most in files.items()
    }
    for name, field in schema["properties"].items():  # a form has no null, and this schema no $defs
        field |= field.pop("anyOf", [{}])[0]
        field = definitions.get(field.pop("$ref", "").rpartition("/")[2], {}) | field
        properties[name] = {key: value for key, value in field.items() if value is not None}
    required = [next(iter(files)), *schema.get("required", [])]
    content = {
        "multipart/form-data": {"schema": {"type": "object", "properties": properties, "required": required}}
    }
    if len(required) == 1:
        content["application/octet-stream"] = {"schema": dict(binary)}
    return {"requestBody": {"required": True, "content": content}}


async def while_connected(request: Request, work: Awaitable[T]) -> T:
    """Drop the work if its client leaves, so that an overloaded server answers those who still wait."""
    task, gone = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait((task, gone), return_when=asyncio.FIRST_COMPLETED)
        if not task.done():
            raise ClientDisconnect
        return task.result()
    finally:
        task.cancel()
        gone.cancel()
        del task, work  # an error's traceback holds this frame, and the cycle would keep the upload alive


def _validate(model: type[Options], given: Mapping[str, list[str]]) -> Options:
    values: dict[str, str | list[str]] = {}
    for name, field in model.model_fields.items():
        name = field.alias or name
        texts = [text.strip() for text in given.get(name, ())]
        if any(texts):
            values[name] = texts if get_origin(field.annotation) is list else next(filter(None, texts[::-1]))
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise invalid_fields(error.errors()) from None


class _Form:
    def __init__(self, most_files: Mapping[str, int]) -> None:
        self.files: dict[str, list[File]] = {name: [] for name in most_files}
        self.fields: defaultdict[str, list[str]] = defaultdict(list)
        self._most_files = most_files
        self._parts = self._framing = 0
        self._ended = False
        self._header, self._value, self._disposition = b"", b"", b""
        self._name = ""
        self._filename: str | None = None
        self._content = io.BytesIO()

    async def parse(self, request: Request, boundary: bytes) -> None:
        if not boundary:
            raise InputError("The Content-Type names no boundary. Let your HTTP library set that header.")
        try:
            parser = MultipartParser(
                boundary,
                {
                    "on_header_field": self._on_header_field,
                    "on_header_value": self._on_header_value,
                    "on_header_end": self._on_header_end,
                    "on_headers_finished": self._on_headers_finished,
                    "on_part_data": self._on_part_data,
                    "on_part_end": self._on_part_end,
                    "on_end": self._on_end,
                },
            )
            async for chunk in request.stream():
                self._framing += len(chunk)
                parser.write(chunk)
                if self._framing > MAX_FRAMING_BYTES:
                    raise TooLargeError("The form holds too much that belongs to none of its parts.")
        except FormParserError as error:
            raise InputError(f"The form is malformed ({error}). Send multipart/form-data.") from None
        if not self._ended:
            raise InputError("The form is cut short. Send it again.")

    def _on_header_field(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def _on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._value += data[start:end]

    def _on_header_end(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._disposition = self._value
        self._header = self._value = b""

    def _on_headers_finished(self) -> None:
        self._parts += 1
        if self._parts > MAX_PARTS:
            raise TooLargeError(f"The form has more than {MAX_PARTS} parts.")
        _, parameters = parse_options_header(self._disposition)
        self._disposition, self._content = b"", io.BytesIO()
        self._name = parameters.get(b"name", b"").decode(errors="replace")
        self._filename = (
            parameters[b"filename"].decode(errors="replace") if b"filename" in parameters else None
        )
        if self._name in self.files and len(self.files[self._name]) == (most := self._most_files[self._name]):
            raise InputError(f"Send at most {most} file{'s' * (most > 1)} in `{self._name}`.")

    def _on_part_data(self, data: bytes, start: int, end: int) -> None:
        self._framing -= self._content.write(memoryview(data)[start:end])
        if self._name in self.files:
            return
        if self._filename not in (None, "", "blob") or self._content.tell() > MAX_FIELD_BYTES:
            raise InputError(
                f"The field `{self._name[:50]}` takes no file or long text. "
                f"Send the picture in the field `{next(iter(self.files))}`."
            )

    def _on_part_end(self) -> None:
        content = self._content.getvalue()
        if self._name not in self.files:
            try:
                self.fields[self._name].append(content.decode())
            except UnicodeDecodeError:
                raise InputError(f"The field `{self._name[:50]}` is not UTF-8 text.") from None
        elif self._filename is None and 0 < len(content) < 300 and content.isascii():
            raise UnreadableImageError(f"`{self._name}` holds text. With curl, write -F {self._name}=@FILE.")
        elif content or self._filename != "":  # a browser sends an unused file input like this
            self.files[self._name].append(File(self._filename, content))

    def _on_end(self) -> None:
        self._ended = True
