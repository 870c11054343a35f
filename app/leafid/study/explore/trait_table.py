"""What `leafid explore` works on: a row per leaf, with its traits and its group.

Names of columns and groups match in any letter case. Sizes are in millimetres if every leaf has a scale, in
pixels if none has, and else left out. Without a `species` column, the folders in `file` name the species.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from leafid.core.errors import InputError
from leafid.core.text import clean_text
from leafid.names.scientific import parse_name
from leafid.service.intake.tree import FolderTree
from leafid.study.report.wording import count, some
from leafid.tables.reading import open_table
from leafid.tables.table import column_key, is_missing
from leafid.traits.catalogue import FOURIER_TRAITS, TRAIT_COLUMNS, TRAITS

SPECIES = "species"
UNLABELLED = "(no label)"
MAX_MISSING = 0.1
"""A trait that more of the leaves lack is left out. Otherwise those leaves are."""
MAX_CONSTANT = 0.95
"""A trait with one value in more of the leaves is left out: standardising would blow up its few others."""
MIN_LEAVES = 3
SHAPE_GROUPS = ("shape", "margin", "scagnostics", "outline", "fourier")
EXPLORED_HARMONICS = 5
"""Standardising would make the small coefficients of later ones, mostly noise, weigh as much as the first."""
IDENTIFIERS = ("id", "file", "page", "leaf")
_ALIASES = {SPECIES: ("scientificName", "taxon")}
_NOT_TRAITS = frozenset(map(column_key, (*IDENTIFIERS, "", "index", "row", "mm_per_px", "Unnamed: 0")))
_PUBLISHED = [trait.paper_column for trait in TRAITS if trait.paper_column]
_KNOWN = frozenset(map(column_key, (*TRAIT_COLUMNS, *_PUBLISHED)))
_OPTIONAL = frozenset(
    column_key(name) for trait in TRAITS if trait.optional for name in (trait.name, trait.metric_name) if name
)
_SHAPE_KEYS = frozenset(
    column_key(name)
    for trait in TRAITS
    if trait.group in SHAPE_GROUPS and not trait.metric_name and "rotation" not in trait.depends_on
    for name in (trait.name, trait.paper_column or trait.name)
)
_LATER_HARMONICS = frozenset(map(column_key, FOURIER_TRAITS[4 * EXPLORED_HARMONICS :]))
_NUMBER_LIKE = r"[+\-−]?[\d.,][\d.,\s'’]*(?:[eE][+-]?\d+)?"


@dataclass(frozen=True)
class Leaves:
    """The frames and series share one index."""

    names: pd.DataFrame
    """The columns that say which leaf a row is."""
    traits: pd.DataFrame
    """Finite, and none constant."""
    by: str | None
    groups: "pd.Series[str]"
    units: "pd.Series[int]"
    """Equal for leaves of one picture or specimen, which are not independent."""
    outlines: pd.DataFrame
    """All Fourier coefficients, of the leaves that have them."""
    notes: list[str]


def read_table(path: Path) -> pd.DataFrame:
    """Indexed by line. A column of mostly numbers becomes numbers, unless it names the leaves."""
    with open_table(path, aliases={**dict.fromkeys((*TRAIT_COLUMNS, *_PUBLISHED), ()), **_ALIASES}) as table:
        frame = pd.DataFrame.from_dict(dict(table.rows()), orient="index", dtype=object)
        if frame.empty:
            raise InputError(f"{table.name} has no rows under its header.")
        measurements = [column_key(name) not in _NOT_TRAITS for name in table.header]
        table.learn_decimal_mark(frame.loc[:, measurements].to_numpy().flat)
        columns: dict[str, pd.Series] = {}
        for name, (_, cells) in zip(table.header, frame.items(), strict=True):
            cells = cells.mask(cells.map(is_missing))
            if cells.isna().all() and not name:
                continue
            if name and column_key(name):
                table.index(name)  # refuses a name that stands twice
            numeric = cells.dropna().str.fullmatch(_NUMBER_LIKE).mean() > 0.5
            if column_key(name) in _KNOWN or (numeric and column_key(name) not in _NOT_TRAITS):
                numbers = {line: table.number(text, line, name) for line, text in cells.dropna().items()}
                cells = pd.Series(numbers, frame.index, float)
            columns[name] = cells
        if (at := table.index(SPECIES)) is not None:
            columns[SPECIES] = columns.pop(table.header[at])
    return pd.DataFrame(columns).rename_axis("line")


def needs_species(table: pd.DataFrame, by: str | None, labels: Path | None) -> bool:
    """Whether the species must come from the folders in `file`, as in a table that `measure` wrote."""
    if _find(table, SPECIES) or not _find(table, "file"):
        return False
    added = read_table(labels) if labels else pd.DataFrame()
    if labels and not _find(added, "file"):
        return True
    return column_key(by or SPECIES) == SPECIES and not _find(added, SPECIES)


def with_folder_species(table: pd.DataFrame, level: int | None) -> tuple[pd.DataFrame, list[str]]:
    """The table with its species, and the note that says where they come from."""
    files = _text(table[_find(table, "file")]).str.replace("\\", "/")
    folders = files.map(lambda name: name.rpartition("/")[0], na_action="ignore")
    labels, note = FolderTree(folders.dropna()).species(level)
    return (table.assign(**{SPECIES: folders.map(labels)}), [note]) if note else (table, [])


def add_labels(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Join the columns of a table with a row per file, or else per species."""
    labels = read_table(path)
    key = next((name for name in ("file", SPECIES) if _find(labels, name) and _find(table, name)), None)
    if key is None:
        raise InputError(f"{path.name} needs a column 'species' or 'file' that the leaves also have.")
    own, theirs = (
        _text(frame[_find(frame, key)]).map(
            cache(_species_key) if key == SPECIES else str, na_action="ignore"
        )
        for frame in (table, labels)
    )
    if not own.isin(theirs.dropna()).any():
        raise InputError(f"No {key} of {path.name} is among the leaves, whose first is '{own.iloc[0]}'.")
    labels = labels.drop(columns=_find(labels, key)).apply(_text).groupby(theirs)
    if (conflicts := (labels.nunique() > 1).any(axis=1)).any():
        raise InputError(
            f"{path.name} has rows that disagree about {some(list(conflicts.index[conflicts]))}."
        )
    added = labels.first().reindex(own).set_axis(table.index)
    return table.drop(columns=[name for column in added if (name := _find(table, str(column)))]).join(added)


def select(
    table: pd.DataFrame,
    *,
    by: str | None,
    traits: Sequence[str],
    drop: Sequence[str],
    shape: bool | None = None,
) -> Leaves:
    """Choose the traits and the leaves that can be analysed. The notes tell what was left out.

    `shape` is whether to use shape alone. By default that is done unless every leaf has a scale.
    """
    notes: list[str] = []
    by = _column(table, by, "--by") if by else _find(table, SPECIES)
    dropped = {by, *(_column(table, name, "--drop") for name in drop)}
    numeric = [name for name in table.select_dtypes("number") if column_key(name) not in _NOT_TRAITS]
    if numeric and (blank := table[numeric].isna().all(axis=1)).any():
        notes.append(f"Left out, for having no measurements: {_rows(table[blank])}.")
        table = table[~blank]
    named = [_column(table, name, "--traits") for name in traits]
    chosen = named or _default_traits(table, numeric, shape, notes)
    if text := [name for name in chosen if name not in numeric]:
        raise InputError(f"--traits: the column '{text[0]}' does not hold measurements.")
    values = table[[name for name in dict.fromkeys(chosen) if name not in dropped]].astype(float)
    if not traits:
        values = _without_gaps(values, notes)
    values = _varying(_complete(table, values, notes), notes, asked_for=bool(traits))
    if len(values) < MIN_LEAVES or values.shape[1] < 2:
        raise InputError(
            f"Exploring takes at least {MIN_LEAVES} leaves and 2 traits that vary, and there are "
            f"{len(values)} and {values.shape[1]}. Give pictures, or a table with a row per leaf as `leafid "
            "measure` writes it."
        )
    table = table.loc[values.index]
    if (flags := _find(table, "flags")) and (flagged := _text(table[flags]).dropna().str.len().gt(0).sum()):
        notes.append(
            f"{count(int(flagged), 'leaf', 'leaves')} with a flag, such as cut off or touching, kept in."
        )
    groups = (
        _spelled_alike(_text(table[by]), by == SPECIES, notes) if by else pd.Series(UNLABELLED, table.index)
    )
    names = table[[name for key in IDENTIFIERS if (name := _find(table, key)) and name != by]]
    names = names if names.shape[1] else table.index.to_frame()
    return Leaves(names, values, by, groups, _units(table), _outlines(table), notes)


def _outlines(table: pd.DataFrame) -> pd.DataFrame:
    names = [_find(table, name) for name in FOURIER_TRAITS]
    return table[names].dropna() if all(names) else pd.DataFrame()


def _default_traits(
    table: pd.DataFrame, numeric: list[str], shape: bool | None, notes: list[str]
) -> list[str]:
    """Every column of numbers; but in a table of known traits, these alone."""
    known = [name for name in numeric if column_key(name) in _KNOWN]
    if 2 * len(known) <= len(numeric) and not shape:
        return numeric
    if others := [name for name in numeric if name not in known]:
        notes.append(f"Not taken for traits (see --traits): {some(others)}.")
    sizes = {
        pixels: metric
        for trait in TRAITS
        if trait.metric_name
        and (pixels := _find(table, trait.name))
        and (metric := _find(table, trait.metric_name))
    }
    scaled = table[list(sizes.values())].notna().any(axis=1)
    if shape is None and sizes and not scaled.all():
        shape = True
        notes.append(
            f"Shape alone is explored, since {(~scaled).sum():,} of {len(table):,} leaves have no scale. "
            "Size, colour and texture would mostly tell the cameras apart; --all-traits adds them."
        )
    known = [name for name in known if _key(name) not in _LATER_HARMONICS]
    if shape:
        return [name for name in known if _key(name) in _SHAPE_KEYS]
    if not sizes:
        return known
    unwanted = {*(sizes if scaled.any() else ()), *(() if scaled.all() else sizes.values())}
    if not scaled.any():
        notes.append("Sizes are in pixels, so they compare only if all pictures were taken at one scale.")
    elif not scaled.all():
        notes.append(
            f"Sizes are left out, since only {scaled.sum():,} of {len(table):,} leaves have a scale."
        )
    # Where a leaf lay in its picture says nothing about the leaf.
    placed = [
        name for trait in TRAITS if "position" in trait.depends_on for name in (trait.name, trait.metric_name)
    ]
    return [name for name in known if name not in unwanted and _key(name) not in map(_key, placed)]


def _without_gaps(values: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """A leaf without teeth or a stalk is no less a leaf, so such a trait goes, and not the leaf."""
    if gappy := [name for name in values if _key(str(name)) in _OPTIONAL and values[name].isna().any()]:
        notes.append(
            f"Left out, since not every leaf has them (see --traits): {some(list(map(str, gappy)))}."
        )
    return values.drop(columns=gappy)


def _complete(table: pd.DataFrame, values: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    values = values.where(np.isfinite(values))
    if gappy := list(values.columns[values.isna().mean() > MAX_MISSING]):
        notes.append(f"Left out, for missing in more than {MAX_MISSING:.0%} of the leaves: {some(gappy)}.")
    values = values.drop(columns=gappy)
    if (incomplete := values.isna().any(axis=1)).any():
        notes.append(f"Left out, for lacking a trait: {_rows(table[incomplete])}.")
    values = values[~incomplete]
    for _ in range(2):  # a spreadsheet may end in a row of totals, one of means, or both
        above = values.iloc[:-1]
        if len(above) <= MIN_LEAVES or not values.shape[1]:
            break
        if any(np.allclose(values.iloc[-1], each, rtol=1e-3, atol=0) for each in _totals(above)):
            notes.append(f"Left out, for summing up the rows above: {_rows(table.loc[values.index[-1:]])}.")
            values = above
    return values


def _totals(rows: pd.DataFrame) -> list[pd.Series]:
    return [total for part in (rows, rows.iloc[:-1]) for total in (part.sum(), part.mean())]


def _varying(values: pd.DataFrame, notes: list[str], *, asked_for: bool) -> pd.DataFrame:
    at_median = np.isclose(values, values.median(), rtol=1e-12, atol=0)
    same = pd.DataFrame(at_median, columns=values.columns).mean()
    if constant := list(same.index[(same == 1) if asked_for else (same > MAX_CONSTANT)]):
        notes.append(f"Left out, for being the same in all or nearly all leaves: {some(constant)}.")
    return values.drop(columns=constant)


def _units(table: pd.DataFrame) -> "pd.Series[int]":
    unit = pd.Series([f"row {number}" for number in range(len(table))], table.index)
    species = _text(table[SPECIES]).fillna("") if SPECIES in table else ""
    for key in ("file", "specimen", "specimen_id"):
        if name := _find(table, key):
            unit = (key + "/" + species + "/" + _text(table[name])).fillna(unit)
    return pd.Series(pd.factorize(unit)[0], table.index)


def _spelled_alike(labels: "pd.Series[str]", are_species: bool, notes: list[str]) -> "pd.Series[str]":
    """Labels that differ only in case, spacing or a species' authors take their commonest spelling."""
    labels = labels.map(cache(clean_text), na_action="ignore").replace("", None)
    keys = labels.map(cache(_species_key if are_species else str.casefold), na_action="ignore")
    spellings = {}
    for key, own in labels.groupby(keys):
        times = Counter(own.tolist())
        spellings[key] = max(sorted(times), key=times.__getitem__)
        if len({label.casefold().replace("_", " ") for label in times}) > 1:
            notes.append(f"Taken for one species: {some(list(times))}.")
    return keys.map(lambda key: spellings.get(key, UNLABELLED)).astype(str)


def _species_key(name: str) -> str:
    return parse_name(name).key if clean_text(name.replace("_", " ")) else name


def _text(column: pd.Series) -> "pd.Series[str]":
    if column.dtype.kind == "f":
        column = column.map("{:.15g}".format, na_action="ignore")
    return column.astype("str")


def _key(name: str | None) -> str:
    return column_key(name or "")


def _find(table: pd.DataFrame, name: str) -> str | None:
    return next((column for column in table.columns if column_key(column) == column_key(name)), None)


def _column(table: pd.DataFrame, name: str, option: str) -> str:
    if found := _find(table, name):
        return found
    columns = table.select_dtypes(exclude="number") if option == "--by" else table.select_dtypes("number")
    raise InputError(f"{option}: there is no column '{name}'. There are: {some(list(columns.columns), 15)}.")


def _rows(table: pd.DataFrame) -> str:
    file = _find(table, "file")
    names = _text(table[file]).fillna("?") if file else [f"line {line}" for line in table.index]
    return f"{count(len(table), 'row')} ({some(list(names), 3)})"
