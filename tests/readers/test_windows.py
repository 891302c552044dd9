import numpy as np
import pandas as pd
import pytest

from graphdist.errors import GraphdistError
from tests.support.reading import collect, read, write


def counts(folder, times, **options):
    write(folder, {"log.tsv": "time\tsource\ttarget\n" + "".join(f"{time}\ta\tb\n" for time in times)})
    return {window: sum(edges.values()) for window, edges in read(folder, **{"window": "1d"} | options).items()}


@pytest.mark.parametrize(
    ("times", "options"),
    [
        ([1709251200, 1709337599, 1709424000], {}),
        ([1709251200.0, 1709337599.99, 1709424000.5], {}),
        ([1709251200000, 1709337599999, 1709424000000], {"time_unit": "ms"}),
        ([1709251200 * 10**9, 1709337600 * 10**9 - 1, 1709424000 * 10**9], {"time_unit": "ns"}),
        (["2024-03-01", "2024-03-01 23:59:59.999999999", "2024-03-03T00:00"], {}),
        (["2024-03-01T00:00:00Z", "2024-03-02T00:30:00+01:00", "2024-03-03 12:00:00"], {}),
        (["01/03/2024 00:00", "01/03/2024 23:59", "03/03/2024 09:00"], {"time_format": "%d/%m/%Y %H:%M"}),
        ([20240301, 20240301, 20240303], {"time_format": "%Y%m%d"}),
        (["20240301T000000Z", "20240302T0030+0100", "20240303T120000"], {}),
        (["2024/03/01", "2024/3/1 9:05:00", "2024.03.03 12:00"], {}),
        (["2024-03-01 00:00:00 UTC", "2024-03-02 00:30:00 +0100", "2024-3-3"], {}),
        (
            ["01/03/2024 05:00 UTC", "02/03/2024 04:59 GMT", "03/03/2024 12:00 UTC"],
            {"time_format": "%d/%m/%Y %H:%M %Z", "timezone": "America/New_York"},
        ),
        (["2024-03-01 00:10", "2024-03-02T04:59Z", "2024-03-03 23:00"], {"timezone": "America/New_York"}),
        (
            ["2024-02-29", "2024-03-01", "2024-03-01", "2024-03-03", "2024-03-04"],
            {"since": "2024-03-01", "until": "2024-03-04"},
        ),
    ],
)
def test_events_add_up_and_a_quiet_day_is_an_empty_graph(tmp_path, times, options):
    assert counts(tmp_path, times, **options) == {"2024-03-01": 2, "2024-03-02": 0, "2024-03-03": 1}


@pytest.mark.parametrize("zone", ["UTC", "Europe/Paris", "Asia/Kolkata"])
@pytest.mark.parametrize(("window", "rule"), [("20m", "20min"), ("1h", "1h"), ("1d", "1D"), ("1w", "W-MON")])
def test_windows_match_pandas_across_the_end_of_summer_time(tmp_path, window, rule, zone):
    times = np.random.default_rng(0).integers(1729700000, 1730300000, 500)
    series = pd.Series(1, pd.to_datetime(times, unit="s", utc=True).tz_convert(zone))
    expected = series.resample(rule, closed="left", label="left").sum()
    assert list(counts(tmp_path, times, window=window, timezone=zone).values()) == expected.tolist()
    graphs = collect(tmp_path, window=window, timezone=zone).graphs
    assert graphs["time"].to_pylist() == list(expected.index.tz_convert("UTC"))
    assert len(set(graphs["graph"].to_pylist())) == len(expected)


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        (["2024-03-01", "01/03/2024"], {}, "row 3: .*--time-format"),
        (["31/02/2024"], {"time_format": "%d/%m/%Y"}, "row 2: .*does not fit"),
        ([1709251200000], {}, "--time-unit"),
        (["2024-03-01 CST"], {"time_format": "%Y-%m-%d %Z"}, "%Z takes UTC or GMT"),
        ([20240301], {}, "%Y%m%d"),
        ([45352.25, 45354.5], {}, "spreadsheet's day number"),
        ([0, 1709251200], {}, "stray times"),
        ([0, 1709251200], {"window": "1s"}, "the limit is"),
        ([0], {"window": "1 month"}, "cannot read --window"),
        ([0], {"timezone": "Paris"}, "unknown --timezone"),
        ([0], {"since": "May"}, "cannot read --since"),
        ([0], {"since": "2024-01-01"}, "no events"),
    ],
)
def test_bad_times(tmp_path, times, options, message):
    with pytest.raises(GraphdistError, match=message):
        counts(tmp_path, times, **options)


@pytest.mark.parametrize("options", [{"since": "1970-01-01"}, {"window": "12h"}])
def test_seconds_that_might_be_day_numbers_can_be_read(tmp_path, options):
    assert list(counts(tmp_path, [45352, 45354], **options).values()) == [2]
