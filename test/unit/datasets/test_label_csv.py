import shutil

import pytest

from litefat_ros.datasets.dataset import (
    NORMAL,
    YAWNING,
    Segment,
)
from litefat_ros.datasets.loader import load_dataset


@pytest.fixture
def write_label_csv(training_labels_path, tmp_path):
    def write_csv(text):
        shutil.copy(training_labels_path.with_name("p1.mkv"), tmp_path / "a b.mkv")
        (tmp_path / "labels.csv").write_bytes(text.encode())
        return tmp_path / "labels.csv"

    return write_csv


@pytest.mark.parametrize(
    "text",
    [
        "path,person,start,end,label\na b.mkv,x,0,1.5,normal\na b.mkv,x,1.5,6,yawning\n",
        "\ufeffMy drives;;\r\n\r\nLabel;Start;End;Path;Person;Note\r\n"
        "YAWNING; 1,5;6;a b.mkv;x;;\r\n;;;\r\nNormal;0;1,5;a b.mkv;X ;hi",
        'path\tperson\tstart\tend\tlabel\n"./a b.mkv"\tx\t0:00\t0:00:01.5\tnormal\n'
        ".\\a b.mkv\tx\t1.5 s\t0:06\tyawning",
    ],
)
def test_label_csv_accepts_spreadsheet_dialects(write_label_csv, text):
    (sample,) = load_dataset(write_label_csv(text)).samples
    assert (sample.person, sample.segments) == ("x", (Segment(0, 1.5, NORMAL), Segment(1.5, 6, YAWNING)))


@pytest.mark.parametrize(
    ("row", "expected_message"),
    [
        ("a b.mkv,x,3,9,normal", "outside"),
        ("a b.mkv,x,1,3,talking", "overlaps row 2"),
        ("a b.mkv,x,3,4,eating", "'eating'"),
        ("gone.mkv,x,0,1,normal", "does not exist"),
        ("a b.mkv,x,4,3,normal", "not before"),
        ("a b.mkv,,3,4,normal", "person is empty"),
        ("a b.mkv,y,3,4,normal", "earlier row"),
        ("a b.mkv,x,soon,4,normal", "'soon'"),
        ("a b.mkv,x,3,5,4,normal", "more cells"),
    ],
)
def test_invalid_row_is_reported_before_training_starts(
    run_litefat, write_label_csv, tmp_path, row, expected_message
):
    pytest.importorskip("torch")
    status, _, errors = run_litefat(
        "train",
        write_label_csv(f"path,person,start,end,label\na b.mkv,x,0,2,normal\n{row}"),
        "--out",
        tmp_path / "run",
    )
    assert (
        status == 1 and "row 3" in errors and expected_message in errors and not (tmp_path / "run").exists()
    )


def test_person_ids_are_normalised_for_case_whitespace_and_unicode(write_label_csv):
    rows = [
        f"a b.mkv,{name},{index}E+00,{index + 1},normal"
        for index, name in enumerate(("Zoë A", "zoe\u0308  a"))
    ]
    assert (
        load_dataset(write_label_csv("\n".join(["path,person,start,end,label", *rows]))).samples[0].person
        == "Zoë A"
    )


def test_class_without_examples_is_reported(run_litefat, write_label_csv, tmp_path):
    pytest.importorskip("torch")
    labels = write_label_csv("path,person,start,end,label\na b.mkv,x,0,2,normal\na b.mkv,x,4,6,yawning")
    assert (
        "talking has no examples"
        in run_litefat("train", labels, "--split", "none", "--out", tmp_path / "run")[2]
    )
