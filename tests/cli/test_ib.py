import json
import random
import subprocess
from pathlib import Path

import pytest

CODE = "ccsds_tc_128"
MESSAGE = "0110" * 16


@pytest.fixture
def tables(paritas):
    paritas("ib", "design", CODE, "--iterations", 8, "--schedule", "layered", "-o", "t.json")
    return Path("t.json")


def noisy(paritas, strong, wrong):
    bits = paritas("encode", CODE, stdin=MESSAGE).stdout.strip()
    sizes = [wrong if i % 40 == 3 else strong for i in range(len(bits))]
    return " ".join(str(s if b == "0" else -s) for b, s in zip(bits, sizes, strict=True))


def test_design_reports_and_plots(paritas):
    report = paritas("ib", "design", CODE, "--json", "--plot", "p.svg", "-o", "t.json").json
    assert report["design_ebn0_db"] == pytest.approx(report["threshold_ebn0_db"], abs=0.1)
    assert report["information"] == sorted(report["information"])
    assert report["information"][-1] > 0.999
    assert "iteration" in Path("p.svg").read_text()
    stored = json.loads(Path("t.json").read_text())
    assert (stored["version"], len(stored["values"]), len(stored["values"][0][0])) == (1, 25, 8)
    given = paritas("ib", "design", CODE, "--design-ebn0", 3, "-o", "-")
    assert given.json["design_ebn0_db"] == 3
    assert "threshold" in given.stderr


@pytest.mark.parametrize("form", ["rcq", "lookup", "offset-min-sum"])
def test_every_command_designs_on_demand(paritas, form):
    options = ["--algorithm", "ib", "--form", form, "--device", "cpu"]
    assert paritas("decode", CODE, *options, stdin=noisy(paritas, 4, -1)).stdout.strip() == MESSAGE
    symbols = noisy(paritas, 7, -2)
    assert paritas("decode", CODE, *options, "--symbols", stdin=symbols).stdout.strip() == MESSAGE
    curve = paritas("simulate", CODE, *options, "--ebn0", "1,4", "--json").json["points"]
    assert curve[0]["fer"] > 0.3
    assert curve[1]["fer"] < 0.02
    assert (
        paritas("bench", CODE, *options, "--ebn0", 6, "--seconds", 0.01, "--json").json["fer"]
        < 0.01
    )


def test_tables_bring_their_schedule_and_limit(paritas, tables):
    text = json.dumps(json.loads(tables.read_text()), indent="\t").replace("\n", "\r\n")
    tables.write_bytes(b"\xef\xbb\xbf" + text.encode())
    for more in ([], ["--algorithm", "ib"], ["--iterations", 4]):
        run = paritas("decode", CODE, "--tables", tables, *more, stdin=noisy(paritas, 4, -1))
        assert run.stdout.strip() == MESSAGE


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["ccsds_tc_256"], "another code"),
        ([CODE, "--puncture", "0-3"], "another code"),
        ([CODE, "--schedule", "flooding"], "layered schedule"),
        ([CODE, "--iterations", 9], "designed for 8 iterations"),
        ([CODE, "--algorithm", "min-sum"], "--tables needs --algorithm ib"),
        ([CODE, "--bits", 3], "--bits needs --algorithm ib, without --tables"),
        ([CODE, "-o", "t.json"], "named twice"),
    ],
)
def test_misfits_are_named(paritas, tables, arguments, words):
    assert words in paritas("decode", *arguments, "--tables", tables, status=2).stderr


def test_a_curve_does_not_resume_with_other_tables(paritas):
    run = ["simulate", CODE, "--algorithm", "ib", "--ebn0", 1, "--device", "cpu", "-o", "c.csv"]
    paritas(*run)
    assert "tables_hash" in paritas(*run, "--design-ebn0", 3, status=2).stderr


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("version", 2, "version 2"),
        ("form", "chain", "is no form"),
        ("iterations", 9, "lists of 9 entries"),
        ("bits", 4.5, "whole numbers"),
        ("row_order", [0, 0, 1, 2], "twice"),
        ("step", 0.123, "checksum"),
        ("channel_values", [1, 2, 3, 4, 5, 6, 7, 8], "checksum"),
    ],
)
def test_damage_is_named(paritas, tables, key, value, words):
    tables.write_text(json.dumps({**json.loads(tables.read_text()), key: value}))
    assert words in paritas("decode", CODE, "--tables", tables, status=2).stderr


def test_edited_tables_decode_or_are_refused(paritas, program):
    """Without its checksum, a file with a changed digit must still never crash the decoder."""
    generator = random.Random(1)
    llrs = noisy(paritas, 4, -1).encode()
    statuses = set()
    for sample in sorted((Path(__file__).parents[1] / "ib/data").glob("*.json")):
        stored = json.loads(sample.read_text())
        del stored["checksum"]
        text = json.dumps(stored)
        digits = [i for i, c in enumerate(text) if c.isdigit()]
        for _ in range(30):
            i = generator.choice(digits[: generator.choice([150, len(digits)])])
            Path("e.json").write_text(
                text[:i] + str(generator.choice([0, 1, 7, 99])) + text[i + 1 :]
            )
            command = [program, "decode", CODE, "--tables", "e.json", "--device", "cpu"]
            statuses.add(
                subprocess.run(command, input=llrs, capture_output=True, check=False).returncode
            )
    assert {0, 2} <= statuses <= {0, 1, 2}
    Path("e.json").write_text(text[: len(text) // 2])
    assert "not valid JSON" in paritas("decode", CODE, "--tables", "e.json", status=2).stderr


def test_offset_min_sum_has_no_floor_at_its_default_widths(paritas):
    options = ["--algorithm", "ib", "--form", "offset-min-sum", "--ebn0", 3, "--max-frames", 1000]
    (point,) = paritas("simulate", "wifi_1296_r1_2", *options, "--json").json["points"]
    assert (point["frames"], point["frame_errors"]) == (1000, 0)
