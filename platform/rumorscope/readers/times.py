"""Parsing times as sources spell them, independently of the machine's time zone."""

import re
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import polars as pl

from rumorscope.corpus.tables import TIME
from rumorscope.errors import InputError
from rumorscope.readers.options import ReadOptions

X_FORMAT = "%a %b %d %H:%M:%S %z %Y"
SNOWFLAKE_EPOCH_MS = 1_288_834_974_657
FIRST_SNOWFLAKE = 30_000_000_000
EXCEL_DAYS = (32_874, 73_051)  # 1990 to 2100
EXCEL_DAYS_TO_1970 = 25_569
LOCAL = pl.Datetime("us")

# CST, IST and BST each name several zones, so they are not here.
ZONE_HOURS = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6}
ZONE_HOURS |= {"PST": -8, "PDT": -7, "CET": 1, "CEST": 2, "JST": 9}
CLOCK = (
    r"(?:^|T|[\s_])(?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))?\s*(?<half>[AP]\.?M\.?)?"
    rf"\s*(?:(?<zone>{'|'.join(ZONE_HOURS)})\b)?"
    r"\s*(?:(?<sign>[+-])(?<hours>\d\d?):?(?<minutes>\d\d)?(?:\s|$))?(?:\s*\([^)]*\))?"
)
NOISE = r"\b(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*|\b(?:AT|OF)\b|[\s,./·年月日-]"
DATES = {
    r"^\d{4} \d\d? \d\d?$": "%Y %m %d",
    r"^\d{8}$": "%Y%m%d",
    r"^\d\d? [A-Z]+ \d{4}$": "%d %B %Y",
    r"^\d\d? [A-Z]+ \d\d$": "%d %B %y",
    r"^[A-Z]+ \d\d? \d{4}$": "%B %d %Y",
}
EITHER_ORDER = r"^(?<first>\d\d?) (?<next>\d\d?) (?<year>\d\d|\d{4})$"


def from_epoch(seconds: pl.Expr) -> pl.Expr:
    microseconds = seconds.cast(pl.Float64, strict=False) * 1e6
    return pl.when(microseconds.abs() < 1e17).then(microseconds).round().cast(pl.Int64).cast(TIME)


def snowflake_seconds(tweet_id: pl.Expr) -> pl.Expr:
    """When a tweet was posted. Ids from before November 2010 are too small to hold a time."""
    number = tweet_id.cast(pl.Int64, strict=False)
    return pl.when(number > FIRST_SNOWFLAKE).then(number // 2**22 + SNOWFLAKE_EPOCH_MS) / 1000


def in_utc(local: pl.Expr, zone: str | None) -> pl.Expr:
    """Convert local times in `zone` to UTC.

    When the clocks change, a repeated hour is read as its first occurrence, and a skipped hour becomes null.
    """
    if offset := re.fullmatch(r"(?i)(?:UTC|GMT)?([+-])([01]?\d):?([0-5]\d)?", zone or "+0"):
        minutes = int(f"{offset[1]}1") * (int(offset[2]) * 60 + int(offset[3] or 0))
        return (local - pl.duration(minutes=minutes)).dt.replace_time_zone("UTC")
    try:
        name = ZoneInfo("UTC" if str(zone).lower() == "utc" else str(zone)).key
        pl.Series(dtype=LOCAL).dt.replace_time_zone(name)
    except ZoneInfoNotFoundError, ValueError, OSError, pl.exceptions.PolarsError:
        raise InputError(f"--timezone {zone}: expected a name such as Asia/Shanghai, or +08:00") from None
    zoned = local.dt.replace_time_zone(name, ambiguous="earliest", non_existent="null")
    return zoned.dt.convert_time_zone("UTC")


class Times:
    """Reads one file's times, and keeps to one order of day and month throughout."""

    def __init__(self, file: str, options: ReadOptions, is_trial: bool = False) -> None:
        """`is_trial` only tests whether values are times, so it accepts an ambiguous day and month."""
        self.file, self.zone, self.dayfirst = file, options.timezone, options.dayfirst
        self.is_trial = is_trial
        self.notes: tuple[str, ...] = ()

    def parse(self, stated: pl.Series, lines: pl.Series | None = None) -> pl.Series:
        """Parse times to UTC. One that cannot be read becomes null."""
        rows = pl.DataFrame({"stated": stated, "line": lines}).with_columns(
            time=pl.lit(None, TIME), row=pl.int_range(pl.len())
        )
        times = rows["time"]
        for parser in (_iso, _epoch, _x, self._free_form):
            if (left := rows.filter(times.is_null(), pl.col("stated").is_not_null())).is_empty():
                break
            found = parser(left)
            times = found if len(found) == len(times) else times.scatter(left["row"], found)
        return times

    def _free_form(self, rows: pl.DataFrame) -> pl.Series:
        text = pl.col("stated").str.head(80).str.normalize("NFKC").str.to_uppercase().str.strip_chars()
        text = text.str.replace(r"^(\d{8})T?(\d\d)(\d\d)(\d\d)(Z|[+-]\d+)?$", "$1 $2:$3:$4$5")
        date = pl.col("text").str.replace(CLOCK, " ").str.replace(r"(\d)(?:ST|ND|RD|TH)\b", "$1")
        date = date.str.replace_all(NOISE, " ").str.replace(r"SEPT\b", "SEP").str.replace_all(" +", " ")
        rows = (
            rows.with_columns(text=text.str.replace("日", "日 "))
            .with_columns(
                pl.col("text").str.extract_groups(CLOCK).struct.unnest(), date=date.str.strip_chars()
            )
            .with_columns(pl.col("date").str.extract_groups(EITHER_ORDER).struct.unnest())
            .with_columns(
                pl.col("hour", "minute", "hours", "minutes", "first", "next").cast(pl.Int64, strict=False),
                pl.col("second").str.replace(",", ".").cast(pl.Float64, strict=False),
            )
        )
        order = "%d %m" if self._is_dayfirst(rows) else "%m %d"
        formats = DATES | {r"^\d\d? \d\d? \d{4}$": f"{order} %Y", r"^\d\d? \d\d? \d\d$": f"{order} %y"}
        day = pl.coalesce(
            pl.when(pl.col("date").str.contains(shape)).then("date").str.to_date(spelling, strict=False)
            for shape, spelling in formats.items()
        )
        whole_days = pl.when(pl.col("date").str.contains(r"^[3-6]\d{4}$"), pl.col("hour").is_not_null()).then(
            "date"
        )
        day = pl.coalesce(day, (whole_days.cast(pl.Int32, strict=False) - EXCEL_DAYS_TO_1970).cast(pl.Date))
        days = pl.col("text").str.replace(",", ".").cast(pl.Float64, strict=False)
        serial = pl.when(days.is_between(*EXCEL_DAYS)).then(((days - EXCEL_DAYS_TO_1970) * 86_400).round())
        rows = rows.select(
            local=pl.coalesce(day.cast(LOCAL) + _since_midnight(), from_epoch(serial).cast(LOCAL)),
            offset=_offset(),
        )
        if (rows["local"].is_not_null() & rows["offset"].is_null()).any():
            advice = "" if self.zone else " If they are local times, name the --timezone."
            self.notes = (f"Times that state no zone were read as {self.zone or 'UTC'}.{advice}",)
        stated_zone = (pl.col("local") - pl.duration(minutes="offset")).dt.replace_time_zone("UTC")
        return rows.select(pl.coalesce(stated_zone, in_utc(pl.col("local"), self.zone))).to_series()

    def _is_dayfirst(self, rows: pl.DataFrame) -> bool | None:
        unsure = rows.filter(pl.col("first") != pl.col("next"))
        if self.dayfirst is None and unsure.height:
            day_first, month_first = (unsure["first"] > 12).any(), (unsure["next"] > 12).any()
            if day_first == month_first and not self.is_trial:
                stated, line = unsure.select("stated", "line").row(0)
                cause = "both orders of day and month occur" if day_first else "either number may be the day"
                place = f"{self.file}, line {line}" if line else self.file
                raise InputError(
                    f"{place}: in dates like {stated!r}, {cause}. Give --dayfirst or --monthfirst."
                )
            self.dayfirst = day_first
        return self.dayfirst


def _iso(rows: pl.DataFrame) -> pl.Series:
    return rows["stated"].str.to_datetime("%+", time_unit="us", time_zone="UTC", strict=False, cache=False)


def _x(rows: pl.DataFrame) -> pl.Series:
    return rows["stated"].str.to_datetime(
        X_FORMAT, time_unit="us", time_zone="UTC", strict=False, cache=False
    )


def _epoch(rows: pl.DataFrame) -> pl.Series:
    """Parse epoch seconds, milliseconds, microseconds or nanoseconds.

    From 1990 to 2100 their ranges do not overlap.
    """
    text = pl.col("stated").str.strip_chars()
    # 1.7156E+12 is what a spreadsheet has left of a time.
    number = pl.when(~text.str.contains(r"^\d(\.\d{0,7})?[eE]")).then(text).cast(pl.Float64, strict=False)
    units = [number / 1000**power for power in range(4)]
    return rows.select(
        from_epoch(pl.coalesce(pl.when(seconds.is_between(6.3e8, 4.2e9)).then(seconds) for seconds in units))
    ).to_series()


def _since_midnight() -> pl.Expr:
    hour, minute, second = (pl.col(name).fill_null(0) for name in ("hour", "minute", "second"))
    afternoon = pl.col("half").str.starts_with("P").cast(pl.Int64)
    seconds = pl.coalesce(hour % 12 + 12 * afternoon, hour) * 3600 + minute * 60 + second
    valid = (hour < 24) & (minute < 60) & (second < 61)
    return pl.duration(microseconds=pl.when(valid).then(seconds * 1e6).round().cast(pl.Int64))


def _offset() -> pl.Expr:
    """Minutes east of UTC, where the time states them."""
    minutes = pl.col("hours") * 60 + pl.col("minutes").fill_null(0)
    named = pl.col("zone").replace_strict(ZONE_HOURS, default=None, return_dtype=pl.Int64) * 60
    return pl.coalesce(pl.when(pl.col("sign") == "-").then(-minutes).otherwise(minutes), named)
