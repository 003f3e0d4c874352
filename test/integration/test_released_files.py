"""Files that release 0.1.0 wrote or shipped, kept in test/released, still load without loss."""

import pytest
import yaml
from mcap.reader import make_reader
from mcap.writer import Writer
from support import bags, scenes
from support.scenes import DROWSY_EVENTS, ROOT, make_drowsy_frames, summarize_events

from litefat_ros.errors import RecordingError
from litefat_ros.messages import DRIVER_STATE
from litefat_ros.recordings.play import build_play_command
from litefat_ros.recordings.ros_types import load_typestore
from litefat_ros.settings.file import load_settings

RELEASED_DIRECTORY = ROOT / "test" / "released"


def test_released_state_bag_is_read(run_analyze):
    assert run_analyze(RELEASED_DIRECTORY / "states.mcap")[0] == scenes.read_jsonl(
        RELEASED_DIRECTORY / "states.jsonl"
    )


def test_state_bag_is_read_with_embedded_schema(run_analyze, tmp_path):
    with (RELEASED_DIRECTORY / "states.mcap").open("rb") as source, (tmp_path / "a.mcap").open("wb") as file:
        records, bag = list(make_reader(source).iter_messages()), Writer(file)
        bag.start("ros2")
        swapped_schema = (
            records[0][0].data.replace(b"yawn_count", b"X").replace(b"blink_count", b"yawn_count")
        )
        schema = bag.register_schema(
            DRIVER_STATE, "ros2msg", swapped_schema.replace(b" X\n", b" blink_count\n")
        )
        channel = bag.register_channel("/driver_state", "cdr", schema)
        for _, _, message in records:
            bag.add_message(channel, message.log_time, message.data, message.publish_time)
        bag.finish()
    last_state = run_analyze(tmp_path / "a.mcap")[0][-1]
    assert (last_state["yawn_count"], last_state["blink_count"]) == (0, 1)


def test_released_parameter_file_keeps_every_value():
    settings = load_settings(RELEASED_DIRECTORY / "parameters.yaml")
    values = yaml.safe_load((RELEASED_DIRECTORY / "parameters.yaml").read_text())["/**/driver_monitor"][
        "ros__parameters"
    ]
    del values["autostart"], values["speed_topic"]
    values["driver_region"] = tuple(values["driver_region"])
    assert repr({name: getattr(settings, name) for name in values}) == repr(values)


def test_released_model_file_gives_expected_events():
    assert (
        summarize_events(scenes.run_monitor(make_drowsy_frames(), model=RELEASED_DIRECTORY / "model.litefat"))
        == DROWSY_EVENTS
    )


def test_replay_excludes_monitor_topics_in_any_namespace(tmp_path):
    with (RELEASED_DIRECTORY / "states.mcap").open("rb") as source:
        state = load_typestore().deserialize_cdr(
            next(make_reader(source).iter_messages())[2].data, DRIVER_STATE
        )
    (image_record,) = bags.create_jpeg_records(make_drowsy_frames()[:1])
    monitor_records = [
        ("/cab/driver_state", 0, state),
        ("/renamed", 0, state),
        ("/cab/driver_monitor/overlay", *image_record[1:]),
    ]
    assert build_play_command(bags.write_records(tmp_path / "a", [image_record, *monitor_records]), "2")[
        -2:
    ] == [
        "--topics",
        "/cam",
    ]
    with pytest.raises(RecordingError, match="only topics that a monitor published"):
        build_play_command(RELEASED_DIRECTORY / "states.mcap", "1")
