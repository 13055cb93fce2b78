"""Dates and times as numbers: days since the start of 1970, and a time of day or a duration in days."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.arrays import Array, Floats
from nearkin.tables.cells import MISSING_MEASUREMENT, among, distinct, first_true, flags
from nearkin.tables.numbers import Measurements
from nearkin.tables.table import Table
from nearkin.tables.text import quote

_DAY = 86_400
_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_PART = rf"\d{{1,4}}|(?:{'|'.join(_MONTHS)})[a-z]*"
_DATE = (
    rf"(?:[a-z]+day,? |[a-z]{{3}}, )?(?P<first>{_PART})(?P<mark>[-./, ]+)(?P<second>{_PART})(?:st|nd|rd|th)?"
    r"(?:[-./, ]+(?P<third>\d{1,4}))?"
)
_CLOCK = (
    r"(?P<hour>\d{1,4}):(?P<minute>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt|(?P<zone_sign>[+-])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?"
)
_WHOLE_DAYS = r"'?(?P<days>-?\d+) days?(?:,? \+?|$)"  # as Python and pandas start a duration
_MOMENT = rf"^(?:{_DATE}(?:t|,? +|$)|{_WHOLE_DAYS})?(?:{_CLOCK})?$"
_moment = re.compile(_MOMENT).match


def looks_like_date(cell: str) -> bool:
    return bool(cell and _moment(cell.lower()))


def is_temporal(kind: pa.DataType) -> bool:
    return pa.types.is_temporal(kind) and not pa.types.is_interval(kind)


def parse_dates(cells: pa.ChunkedArray, markers: tuple[str, ...], order: str | None) -> Measurements:
    """Read a column. `order` decides 01/02/2024 only if the column's other cells do not."""
    if is_temporal(cells.type):
        return Measurements(_native_days(cells), np.zeros(len(cells), bool))
    spellings, which = distinct(cells)
    missing = flags(among(spellings, MISSING_MEASUREMENT.union(markers)))
    parts = pc.extract_regex(pc.utf8_lower(spellings), _MOMENT)
    by_day, by_month = _days(parts, day_first=True), _days(parts, day_first=False)
    lead = np.isnan(by_month).sum() - np.isnan(by_day).sum()
    order = "day-first" if lead > 0 else "month-first" if lead < 0 else order
    if order is None and flags(pc.starts_with(_text(parts, "mark"), ".")).any():
        order = "day-first"  # those who write dates with points all put the day first
    days = np.where(missing, np.nan, (by_month if order == "month-first" else by_day) + _time(parts))
    doubt = None if order else first_true((np.abs(by_day - by_month) > 0)[which])
    return Measurements(days[which], (np.isnan(days) & ~missing)[which], doubt, order)


def check_dates(table: Table, name: str, parsed: Measurements) -> None:
    if (row := parsed.doubt) is not None:
        raise ValueError(
            f"{table.locate(row, name)}: {quote(table.cell(row, name))} may start with the day or the month. "
            "Say which with --dates day-first or --dates month-first."
        )


def _native_days(cells: pa.ChunkedArray) -> Floats:
    if pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("s"))
    ticks = cells.cast(pa.int32() if cells.type.bit_width == 32 else pa.int64())
    seconds = ticks.cast(pa.float64(), safe=False).to_numpy() / _PER_SECOND[cells.type.unit]
    return seconds // _DAY + seconds % _DAY / _DAY  # in two parts, to round as the same moment in text does


def _text(parts: pa.StructArray, name: str) -> pa.Array:
    return pc.struct_field(parts, name).fill_null("")


def _number(parts: pa.StructArray, name: str) -> Floats:
    text = _text(parts, name)
    digits = pc.if_else(pc.match_substring_regex(text, r"^-?\d"), text, None)
    return digits.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _field(parts: pa.StructArray, name: str) -> tuple[Floats, Array]:
    """One of a date's three fields as a number, and how many digits it has: none if it names a month."""
    text = _text(parts, name)
    month = pc.index_in(pc.utf8_slice_codeunits(text, 0, 3), pa.array(_MONTHS)).fill_null(-1).to_numpy() + 1
    digits = pc.binary_length(text).to_numpy()
    return np.where(month > 0, month, _number(parts, name)), np.where(month > 0, 0, digits)


def _days(parts: pa.StructArray, day_first: bool) -> Floats:
    """The date of each spelling: NaN if it is not a real one. A time or a duration has its whole days."""
    (a, a_digits), (b, b_digits), (c, c_digits) = (
        _field(parts, name) for name in ("first", "second", "third")
    )
    dotted = flags(pc.equal(_text(parts, "mark"), "."))
    has_year = (c_digits == 4) | (c_digits == 2) & ~(dotted & (b_digits == 1))  # 1.2.10 is a version
    last_year = np.where(c_digits == 2, c + np.where(c < 69, 2000, 1900), c)
    one = np.ones(len(a))
    layouts = [
        ((a_digits == 4) & (c_digits > 0), (a, b, c)),
        ((a_digits == 4) & (b_digits == 2) & ~dotted, (a, b, one)),
        ((b_digits == 4) & (c_digits == 0) & ~dotted, (b, a, one)),
        (has_year & ((b_digits == 0) | (a_digits > 0) & day_first), (last_year, b, a)),
        (has_year, (last_year, a, b)),
    ]
    year, month, day = np.select([fits for fits, _ in layouts], [np.stack(ymd) for _, ymd in layouts], np.nan)
    real = (year >= 1000) & (year < 3000) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(real, (year - 1970) * 12 + month - 1, 0).astype(np.int64).astype("datetime64[M]")
    start, end = (edge.astype("datetime64[D]").astype(np.int64) for edge in (months, months + 1))
    hour, days = _number(parts, "hour"), _number(parts, "days")
    dated, only_time = real & (day <= end - start) & ~(hour > 29), np.isnan(a) & np.isnan(days) & (hour >= 0)
    return np.select([dated, only_time], [start + day - 1, 0.0], days)


def _time(parts: pa.StructArray) -> Floats:
    fields = ("hour", "minute", "seconds", "zone_hour", "zone_minute")
    hour, minute, seconds, zone_hour, zone_minute = (np.nan_to_num(_number(parts, name)) for name in fields)
    morning, afternoon = (flags(pc.equal(_text(parts, "half"), half)) for half in ("am", "pm"))
    hour = np.where(morning | afternoon, hour % 12 + 12 * afternoon, hour)
    ahead = np.where(flags(pc.equal(_text(parts, "zone_sign"), "-")), -1, 1) * (60 * zone_hour + zone_minute)
    return ((60 * hour + minute - ahead) * 60 + seconds) / _DAY
