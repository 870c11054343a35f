"""Routes that take pictures, as a typed form: `Annotated[Model, File()]`, whose first file field is required.

The picture may also be the raw body, options may also be in the query string, and an empty one counts as not
given.
"""

import io
from collections import defaultdict
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import Any, cast, get_args, get_origin

from fastapi import HTTPException, Request, Response, UploadFile, params
from fastapi.routing import APIRoute
from pydantic.fields import FieldInfo
from python_multipart.multipart import parse_options_header
from starlette import datastructures
from starlette.formparsers import MultiPartException, MultiPartParser

from leafid.core.errors import InputError, TooLargeError, UnreadableImageError
from leafid.core.settings import MEGABYTE

MULTIPART = b"multipart/form-data"
MAX_PARTS = 200
MAX_FIELD_BYTES = 10_000
MAX_FRAMING_BYTES = 1_000_000  # what is no part's content is parsed slowly, and on the event loop
MAX_PATH_BYTES = 300

Part = tuple[str, datastructures.UploadFile]


class UploadRoute(APIRoute):
    raw_body = True

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        if not (self.body_field and isinstance(self.body_field.field_info, params.File)):
            return handle
        model: Any = self.body_field.field_info.annotation
        fields = {field.alias or name: field for name, field in model.model_fields.items()}
        most_files = {name: most for name, field in fields.items() if (most := _most_files(field))}

        async def handle_upload(request: Request) -> Response:
            if not (self.raw_body or _content_type(request)[0] == MULTIPART):
                raise HTTPException(415, "Send the pictures as multipart/form-data, in the field `images`")
            service = request.app.state.service
            service.check_room()
            request.state.body_limit = service.settings.max_upload_mb * MEGABYTE
            return await handle(_ReadRequest(request, await _read_form(request, fields, most_files)))

        return handle_upload


class _ReadRequest(Request):
    def __init__(self, request: Request, form: datastructures.FormData) -> None:
        super().__init__(request.scope, request.receive)
        self._form = form


def content(file: datastructures.UploadFile) -> bytes:
    """Unlike `read`, this makes no second copy of what may be hundreds of megabytes."""
    return cast(io.BytesIO, getattr(file.file, "_file", file.file)).getvalue()


async def _read_form(
    request: Request, fields: dict[str, FieldInfo], most_files: dict[str, int]
) -> datastructures.FormData:
    required = next(iter(most_files))
    files: list[Part] = []
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for name, part in await _parts(request, required):
        if name not in most_files:
            texts[name].append(_text(name, part, required))
        elif _is_file(name, part):
            files.append((name, part))
    names = [name for name, _ in files]
    if required not in names:
        raise InputError(f"There is no picture. Send it in the form field `{required}`, or as the raw body.")
    for name, most in most_files.items():
        if names.count(name) > most:
            raise InputError(f"Send at most {most} file{'s' * (most > 1)} in `{name}`.")

    options = []
    for name in fields.keys() - most_files.keys():
        given = [text.strip() for text in texts[name] or request.query_params.getlist(name)]
        is_list = get_origin(fields[name].annotation) is list  # in which an empty entry holds its place
        options += [(name, text) for text in given if text or (is_list and any(given))]
    return datastructures.FormData([*files, *options])


def _most_files(field: FieldInfo) -> int:
    if UploadFile not in (field.annotation, *get_args(field.annotation)):
        return 0
    return next((limit.max_length for limit in field.metadata if hasattr(limit, "max_length")), 1)


def _text(name: str, part: datastructures.UploadFile, required: str) -> str:
    if part.filename not in (None, "", "blob") or len(content(part)) > MAX_FIELD_BYTES:
        raise InputError(
            f"The field `{name[:50]}` takes no file or long text. Send the picture in the field `{required}`."
        )
    try:
        return content(part).decode()
    except UnicodeDecodeError:
        raise InputError(f"The field `{name[:50]}` is not UTF-8 text.") from None


def _is_file(name: str, part: datastructures.UploadFile) -> bool:
    data = content(part)
    if part.headers and part.filename is None and 0 < len(data) < MAX_PATH_BYTES and data.isascii():
        raise UnreadableImageError(f"`{name}` holds text. With curl, write -F {name}=@FILE.")
    return bool(data) or part.filename != ""  # a browser sends an unused file input like this


def _content_type(request: Request) -> tuple[bytes, dict[bytes, bytes]]:
    return parse_options_header(request.headers.get("content-type"))


async def _parts(request: Request, required: str) -> list[Part]:
    kind, parameters = _content_type(request)
    if kind != MULTIPART:
        body = io.BytesIO()
        async for chunk in request.stream():
            body.write(chunk)
        return [(required, UploadFile(body))] if body.tell() else []
    if not parameters.get(b"boundary"):
        raise InputError("The Content-Type names no boundary. Let your HTTP library set that header.")
    return await _Parser(request).parts()


class _Parser(MultiPartParser):
    """Starlette's parser, with every part as bytes in memory, and with the two checks that it lacks.

    Its spooling to disk takes 5 ms more for a 4 MB photo, which is over 5% of a request. It accepts a form
    that is cut short, and any amount of text between the parts.
    """

    spool_max_size = 0

    def __init__(self, request: Request) -> None:
        super().__init__(request.headers, self._counted(request.stream()))
        self._framing_bytes = 0
        self._ended = False

    async def parts(self) -> list[Part]:
        try:
            form = await self.parse()
        except MultiPartException as error:
            raise InputError(f"The form is malformed ({error.message}). Send multipart/form-data.") from None
        finally:
            del self.stream  # it refers back to this parser, and the cycle would keep the upload alive
        if not self._ended:
            raise InputError("The form is cut short. Send it again.")
        return cast(list[Part], form.multi_items())

    async def _counted(self, chunks: AsyncGenerator[bytes, None]) -> AsyncGenerator[bytes, None]:
        async for chunk in chunks:
            self._framing_bytes += len(chunk)
            yield chunk
            if self._framing_bytes > MAX_FRAMING_BYTES:
                raise TooLargeError("The form holds too much that belongs to none of its parts.")

    def on_headers_finished(self) -> None:
        if len(self.items) == MAX_PARTS:
            raise TooLargeError(f"The form has more than {MAX_PARTS} parts.")
        part = self._current_part
        unnamed = b"filename" not in parse_options_header(part.content_disposition)[1]
        if unnamed:  # so that its content is not decoded as text
            part.content_disposition = (part.content_disposition or b"") + b'; filename=""'
        super().on_headers_finished()
        if unnamed and part.file:
            part.file.filename = None

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        self._framing_bytes -= end - start
        super().on_part_data(data, start, end)

    def on_end(self) -> None:
        self._ended = True
