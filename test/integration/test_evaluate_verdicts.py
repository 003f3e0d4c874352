import json
import shutil

import pytest
from support import bags, scenes

from litefat_ros.datasets.label_csv import read_label_csv
from litefat_ros.datasets.verdicts import Verdict
from litefat_ros.errors import DataError
from litefat_ros.evaluation.verdicts import score_verdict
from litefat_ros.state import Alert, Cause, DriverState

HEADER = "path,person,start,end,label,verdict,level,alert_time,corrected_label,topic,speed_topic,stream"


@pytest.fixture
def write_labels(short_video, tmp_path):
    shutil.copy(short_video, tmp_path / "a.mkv")

    def write_rows(*rows):
        (tmp_path / "labels.csv").write_text("\n".join([HEADER, *rows]))
        return tmp_path / "labels.csv"

    return write_rows


@pytest.fixture
def run_evaluate(run_litefat, tmp_path):
    def run_command(labels_path, config="{}"):
        (tmp_path / "new.yaml").write_text(config)
        status, stdout, stderr = run_litefat(
            "evaluate", labels_path, "--config", tmp_path / "new.yaml", "--out", tmp_path
        )
        assert status == 0, stderr
        return json.loads((tmp_path / "metrics.json").read_text()), stdout

    return run_command


def test_new_settings_lose_confirmed_alert_in_video_and_remove_rejected_alert_in_bag(
    write_labels, run_evaluate, tmp_path
):
    bags.write_bag(tmp_path / "bag", scenes.make_drowsy_frames(), jpeg=True, topics=("/cabin", "/rear"))
    labels_path = write_labels(
        "a.mkv,ann,7,9,eyes_closed,confirmed,warning,8", "bag,bob,7,9,eyes_closed,rejected,,,,/cabin"
    )
    metrics, _ = run_evaluate(labels_path)
    assert [alert["outcome"] for alert in metrics["verdicts"]["alerts"]] == ["kept", "remaining"]
    assert "alerts" not in metrics

    metrics, stdout = run_evaluate(labels_path, "eyes_closed_warning_s: 2.8")
    assert (metrics["verdicts"]["lost"], metrics["verdicts"]["removed"]) == (1, 1)
    assert "lost: a.mkv, 0:00:07.0 to 0:00:09.0, eyes_closed" in stdout and "removed: bag, " in stdout


def test_unreviewed_time_is_not_scored_but_added_label_is(write_labels, run_evaluate):
    metrics, _ = run_evaluate(write_labels("a.mkv,ann,1,1,perclos,rejected", "a.mkv,ann,4.5,6,closed"))
    assert {error["start_s"] for error in metrics["alerts"]["errors"]} == {4.5}
    assert (metrics["alerts"]["minutes"], metrics["alerts"]["eyes_closed"]["missed"]) == (0, 1)


def test_verdict_after_end_of_recording_is_an_error(write_labels, run_litefat, tmp_path):
    status, _, stderr = run_litefat(
        "evaluate", write_labels("a.mkv,ann,70,72,eyes_closed,rejected"), "--out", tmp_path
    )
    assert status == 1 and "before its label at 70 s" in stderr


@pytest.mark.parametrize(
    ("fields", "new_level", "expected_outcome"),
    [
        ({}, Alert.WARNING, "kept"),
        ({}, Alert.NOTICE, "lost"),
        ({"level": Alert.NOTICE}, Alert.NOTICE, "kept"),
        ({"level": Alert.CRITICAL}, Alert.WARNING, "weakened"),
        ({"alert_time_s": 2.4}, Alert.WARNING, "weakened"),
        ({"cause": Cause.LOOKING_AWAY}, Alert.WARNING, "lost"),
        ({"cause": Cause.LOOKING_AWAY, "corrected_cause": Cause.EYES_CLOSED}, Alert.WARNING, "kept"),
        ({"start_s": 0, "end_s": 1}, Alert.WARNING, "lost"),
        ({"start_s": 0, "end_s": 1, "alert_time_s": 3}, Alert.WARNING, "kept"),
        ({"is_confirmed": False}, Alert.WARNING, "remaining"),
        ({"is_confirmed": False}, Alert.NOTICE, "removed"),
    ],
)
def test_verdict_outcome(fields, new_level, expected_outcome):
    states = [DriverState(float(time_s)) for time_s in range(6)]
    states[3] = DriverState(3.0, alert=new_level, fatigue_alert=new_level, causes=Cause.EYES_CLOSED)
    verdict = Verdict(**{"cause": Cause.EYES_CLOSED, "start_s": 2, "end_s": 4, "is_confirmed": True} | fields)
    assert score_verdict(verdict, states)["outcome"] == expected_outcome


@pytest.mark.parametrize(
    ("row", "expected_message"),
    [
        ("a.mkv,ann,1,2,eyes_closed,maybe", "row 3: verdict is 'maybe'"),
        ("a.mkv,ann,1,2,no_face,rejected", "row 3: label is 'no_face'"),
        ("a.mkv,ann,2,1,perclos,rejected", "row 3: start=2 s is after"),
        ("a.mkv,ann,1,2,perclos,rejected,,,,/cabin", "row 3: topic, speed_topic, stream or fps differs"),
        ("a.mkv,ann,1,2,perclos,rejected,,,,,,first", "row 3: stream is 'first'"),
    ],
)
def test_invalid_verdict_row_is_named(write_labels, row, expected_message):
    with pytest.raises(DataError, match=expected_message):
        read_label_csv(write_labels("a.mkv,ann,7,9,eyes_closed,confirmed", row))


def test_row_saved_by_other_tools_is_normalized(write_labels, tmp_path):
    (tmp_path / "a.mkv").rename(tmp_path / "=a.mkv")
    (sample,) = read_label_csv(write_labels("'=a.mkv,'@ann,7,9,Eyes closed,Confirmed,,,,,,0.0")).samples
    assert (sample.path.name, sample.person, sample.inputs.stream_index) == ("=a.mkv", "@ann", 0)
