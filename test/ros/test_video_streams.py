"""H.264 and H.265 topics, of which the node must receive every packet."""

import pytest
from sensor_msgs.msg import CompressedImage
from support import encodings, scenes, streams
from support.ros_harness import create_image_message
from support.scenes import get_value_sequence, make_drowsy_frames, summarize_events


def play_packets(ros_harness, codec, packets):
    """Publish `packets` at a camera's rate, without waiting for the node, and return its responses."""
    ros_harness.start_node(camera_timeout_s=10)
    camera = ros_harness.create_camera(message_type=CompressedImage)
    for stamp_s, data in packets:
        camera.publish(create_image_message(encodings.make_packet_message(data, codec), 1000 + stamp_s))
        ros_harness.spin_for(0.03)
    ros_harness.wait_until(lambda: ros_harness.state["stamp_s"] > 1009)
    return [state for state in ros_harness.states if state["latency_s"]]


@pytest.mark.parametrize("codec", streams.ENCODERS)
def test_stream_with_one_key_frame_loses_no_packet(ros_harness, codec):
    packets = streams.encode_packets(make_drowsy_frames(), codec, key_frame_interval=250)
    responses = play_packets(ros_harness, codec, packets)
    assert get_value_sequence(responses, "status") == ["ok"]
    assert "eyes_closed" in summarize_events(responses)["causes"]


def test_video_stream_recovers_from_a_late_start_and_a_lost_packet(ros_harness):
    packets = streams.encode_packets(make_drowsy_frames())
    responses = play_packets(ros_harness, "h264", packets[5:80] + packets[81:])
    assert get_value_sequence(responses, "status") == ["fault", "ok", "fault", "ok"]
    assert "eyes_closed" in summarize_events(responses)["causes"]


def test_change_of_queue_depth_neither_loses_nor_repeats_a_jpeg(ros_harness):
    ros_harness.start_node(camera_timeout_s=10)
    camera = ros_harness.create_camera(message_type=CompressedImage)
    stamps_s = []

    def send_frame():
        image = encodings.make_compressed_message(scenes.render_face(len(stamps_s)))
        stamps_s.append(ros_harness.send_image(camera, image, 1000 + len(stamps_s) / 15)["stamp_s"])

    ros_harness.wait_until(lambda: len(stamps_s) > 45 and camera.get_subscription_count() == 1, send_frame)
    assert [state["stamp_s"] for state in ros_harness.states if state["latency_s"]] == stamps_s
