"""A file's measured pages and their rows. The pipeline is imported only in the process that does the work."""

from collections.abc import Callable, Iterator

from leafid.core.errors import LeafidError
from leafid.core.measuring import DEFAULTS, MeasureOptions, Page, PaperSize
from leafid.traits.catalogue import TRAIT_COLUMNS, VERSION

COLUMNS = (
    *("file", "page", "leaf", "flags", "error", "unit", "scale_source", "mm_per_px", "version"),
    *TRAIT_COLUMNS,
)
OUTLINE_COLUMNS = ("id", "file", "page", "leaf", "unit", "point", "x", "y")
MAX_UPLOAD_PAGES = 20

Row = dict[str, str | float | None]
Pages = list[Page | LeafidError]


def measure_file(
    data: bytes,
    options: MeasureOptions = DEFAULTS,
    mask_of: Callable[[int], bytes | None] = lambda page: None,
    *,
    max_pages: int | None = None,
) -> Pages:
    """Each page, or why it gave no leaf. `mask_of` gives the user's mask for a page, counted from 1."""
    from leafid.traits.page import measure_page
    from leafid.traits.scale.tags import page_numbers

    frames = page_numbers(data, limit=max_pages)
    pages: Pages = []
    for number, frame in enumerate(frames, 1):
        try:
            pages.append(measure_page(data, frame, options, mask_of(number)))
        except LeafidError as error:
            pages.append(error)
    return pages


def measure_upload(
    data: bytes, options: MeasureOptions, mask: bytes | None, *, max_pages: int | None = MAX_UPLOAD_PAGES
) -> Pages:
    """Raises the first page's error if no page has a leaf. The mask is for the first page."""
    pages = measure_file(data, options, {1: mask}.get, max_pages=max_pages)
    errors = [page for page in pages if isinstance(page, LeafidError)]
    if len(errors) == len(pages):
        raise errors[0]
    return pages


def marker_sheet(size: PaperSize, file_format: str = "PDF") -> bytes:
    from leafid.traits.scale.marker_sheet import printable

    return printable(size, file_format)


def rows(name: str, pages: Pages | LeafidError) -> list[Row]:
    """A row for each leaf, and one for each page or file that has none. Every row has all `COLUMNS`."""
    blank: Row = {**dict.fromkeys(COLUMNS), "file": name, "version": VERSION}
    if isinstance(pages, LeafidError):
        return [blank | {"error": f"{pages.code}: {pages}"}]
    table = []
    for number, page in enumerate(pages, 1):
        if isinstance(page, LeafidError):
            table.append(rows(name, page)[0] | {"page": number})
            continue
        scale: Row = {"unit": page.unit, "scale_source": page.scale_source.value, "mm_per_px": page.mm_per_px}
        for leaf in page.leaves:
            place: Row = {"page": number, "leaf": leaf.number, "flags": ";".join(leaf.flags)}
            table.append(blank | place | scale | leaf.traits)
    return table


def outline_rows(name: str, pages: Pages) -> Iterator[list[object]]:
    """A row of OUTLINE_COLUMNS for each point of each leaf."""
    for number, page in enumerate(pages, 1):
        if isinstance(page, Page):
            for leaf in page.leaves:
                outline_id = f"{name}#{number}.{leaf.number}"
                for point, (x, y) in enumerate(leaf.outline or (), 1):
                    yield [outline_id, name, number, leaf.number, page.unit, point, x, y]
