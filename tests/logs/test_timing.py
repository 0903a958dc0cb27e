"""Rates, gaps, separate clocks and resampling."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mlccompiler.logs import Dataset, Recording, at_rate, choose_rate
from mlccompiler.program import Sensor
from mlccompiler.support.errors import MlcError

ACC, GYRO = Sensor.ACC, Sensor.GYRO
RATES = (12.5, 26, 52, 104)


def timed(times, name="time[s]"):
    return [f"{name};ax[mg];ay[mg];az[mg]", *(f"{time};{n % 500};0;1000" for n, time in enumerate(times))]


def clock(seconds, form):
    return form.format(h=int(seconds // 3600 % 24), m=int(seconds // 60 % 60), s=seconds % 60)


@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("millis", lambda t: round(t * 1e3)),
        ("Timestamp [µs]", lambda t: round(t * 1e6)),
        ("Zeit (s)", lambda t: f"{t:.2f}"),
        ("timestamp", lambda t: round(t * 1e9) + 1_700_000_000 * 10**9),
        ("time", lambda t: f"{t + 1.7e9:.3f}"),
        ("time", lambda t: clock(t, "2024-01-02T{h:02}:{m:02}:{s:06.3f}+01:00")),
        ("dd/mm/yyyy;hh:mm:ss.ms", lambda t: clock(t, "01/02/2024;{h:02}:{m:02}:{s:06.3f}")),
        ("time", lambda t: clock(t + 3600, "{h}:{m:02}:{s:06.3f} AM").replace("0:59:", "12:59:")),
    ],
)
def test_times_in_any_spelling_and_across_midnight(files, name, spell):
    (recording,) = files.read(timed(map(spell, 86_399 + np.arange(200) / 50), name))
    assert (len(recording), recording.rate) == (200, pytest.approx(50, rel=1e-5))


def test_a_clock_of_whole_seconds_gives_the_rate(files):
    (recording,) = files.read(timed(np.arange(37, 300) // 50))
    assert (len(recording), recording.rate) == (263, 50)


def test_rows_that_come_in_bursts_are_one_segment(files):
    times = np.arange(800) // 8 * 80 + np.arange(800) % 8 // 3
    (recording,) = files.read(timed(times, "time[ms]"))
    assert recording.rate == pytest.approx(100, rel=0.01)


def test_a_gap_exceeds_five_steps_and_a_quarter_second(files):
    def lengths(rate, pause):
        return [len(each) for each in files.read(timed(np.arange(40) / rate + (np.arange(40) >= 20) * pause))]

    assert lengths(100, 0.2) == lengths(10, 0.3) == [40]
    assert lengths(100, 0.3) == lengths(10, 0.5) == [20, 20]


def test_a_reset_clock_is_a_gap_and_time_runs_on(files):
    recordings = files.read(timed([*np.arange(100, 150) / 50, *np.arange(50) / 50]))
    assert [(each.start, each.rate) for each in recordings] == [(0, 50), (pytest.approx(1), 50)]


def test_a_torn_time_is_skipped_and_shifts_nothing(files):
    times = 12_000 + np.arange(100) * 20
    times[[0, 50]] %= 1000
    (recording,) = files.read(timed(times, "time[ms]"))
    assert (len(recording), recording.start, recording.skipped_rows) == (98, 0, 2)


def test_a_rate_that_changes_is_evened_out(files):
    times = np.array([*np.arange(400) / 100, *4 + np.arange(100) / 25])
    (recording,) = files.read(["t[s],ax[mg],ay[mg],az[mg]", *(f"{t},{100 * t},0,1000" for t in times)])
    assert_allclose(recording.samples[ACC][:, 0], 100 * np.arange(len(recording)) / recording.rate, atol=0.01)


def test_the_log_rate_overrules_the_times(files):
    (recording,) = files.read(timed([5, 5, 900, 3]), log_rate=26)
    assert (len(recording), recording.rate) == (4, 26)


@pytest.mark.parametrize(
    ("times", "words"),
    [
        (np.arange(50)[::-1] / 50, "run backwards"),
        (["1.67907E+9"] * 50, "do not advance\n.*--log-rate"),
        (np.arange(50) * 20, "0.05 samples a second.*\n.*--units"),
        (np.arange(200) // 10 + np.arange(200) % 10 / 1000, "in bursts.*\n.*--log-rate"),
    ],
)
def test_times_that_make_no_sense(files, times, words):
    assert re.search(words, files.refusal(timed(times)))


def test_sensors_on_rows_of_their_own_are_aligned(files):
    lines = ["time[ms],ax[mg],ay[mg],az[mg],gx[dps],gy[dps],gz[dps],mx[mG],my[mG],mz[mG]"]
    for time in range(0, 1000, 20):
        lines += [f"{time},{time},0,1000,,,,,,", f"{time + 7},,,,{time + 7},0,0,,,"]
    (recording,) = files.read(lines)
    assert (list(recording.samples), len(recording), recording.skipped_rows) == ([ACC, GYRO], 50, 0)
    assert_allclose(recording.samples[GYRO][1:, 0], recording.samples[ACC][1:, 0] * 1000)


def test_nothing_is_made_up_while_a_sensor_is_off(files):
    lines = [f"{n * 20},0,0,1000,{',,' if 100 <= n < 150 else '9,9,9'}" for n in range(250)]
    recordings = files.read(["time[ms],ax[mg],ay[mg],az[mg],gx[dps],gy[dps],gz[dps]", *lines])
    assert [round(each.start + len(each) / each.rate, 1) for each in recordings] == [2, 5]
    assert recordings[1].start == pytest.approx(3, abs=0.03)


def tone(hertz, rate, label="a", seconds=4):
    wave = np.sin(2 * np.pi * hertz * np.arange(round(rate * seconds)) / rate + 1)
    return Recording.from_arrays(np.c_[wave, 0 * wave, 0 * wave + 1], rate=rate, label=label)


def test_within_a_tenth_the_samples_are_used_as_they_are():
    recording = tone(3, 96.9)
    (same,) = at_rate([recording], 104)
    assert same.samples[ACC] is recording.samples[ACC]
    assert (same.rate, same.recorded_rate) == (104, 96.9)


@pytest.mark.parametrize(("old", "new"), [(208, 26), (50, 26), (14.7, 30), (100, 12.5)])
def test_resampling_keeps_the_band_the_ends_and_the_fingerprint(old, new):
    recording = tone(1, old)
    (resampled,) = at_rate([recording], new)
    values = resampled.samples[ACC]
    assert_allclose(values[:, 2], 1000, atol=0.01)
    expected = 1000 * np.sin(2 * np.pi * np.arange(len(values)) / new + 1)
    assert_allclose(values[8:-8, 0], expected[8:-8], atol=6)
    assert_allclose(values[:, 0], expected, atol=100)
    assert (resampled.fingerprint, resampled.recorded_rate) == (recording.fingerprint, old)


def test_resampling_takes_out_what_would_alias():
    assert abs(at_rate([tone(24, 208)], 26)[0].samples[ACC][16:-16, 0]).max() < 1


def test_the_rate_is_nearest_the_slowest_log():
    assert choose_rate(Dataset([tone(1, 50), tone(1, 200, "b")]), RATES) == 52
    assert choose_rate(Dataset([tone(1, 20), tone(1, 20, "b")]), RATES) == 26


def test_classes_at_different_rates_must_come_down_to_the_slowest():
    dataset = Dataset([tone(1, 26, "rest"), tone(1, 104, "walk")])
    with pytest.raises(MlcError, match=r"rest at 26 Hz, walk at 104 Hz.*\n.*--rate 26"):
        choose_rate(dataset, RATES, 104)
    assert choose_rate(dataset, RATES, 26) == 26


def test_a_missing_rate_names_the_option(files):
    files.write("walk.csv", ["ax[g],ay[g],az[g]", "0,0,1"])
    with pytest.raises(MlcError, match=r"walk\.csv has no times.*\n.*--log-rate"):
        choose_rate(files.dataset(), RATES)


def test_one_changed_value_changes_the_fingerprint_of_a_long_log():
    values = np.ones((200_000, 3))
    before = Recording.from_arrays(values, rate=50).fingerprint
    values[123_457, 1] = 1.001
    assert Recording.from_arrays(values, rate=50).fingerprint != before


def test_times_too_close_to_divide_by(files):
    lines = [f"{n}e-320,{'0,0,1000,,,' if n % 2 else ',,,1,2,3'}" for n in range(40)]
    assert "--log-rate" in files.refusal(["t[s],ax[mg],ay[mg],az[mg],gx[dps],gy[dps],gz[dps]", *lines])


def test_jitter_that_adds_up_to_no_time_gives_no_rate(files):
    assert "out of order" in files.refusal(timed([5, 6, 7, 8, 6.6, 5.2, 3.8, 4.8]), check_units=False)
