from support.ros_harness import PIPELINE
from support.scenes import render_face

from litefat_ros.perception.models import downloads


def test_diagnostics_explain_how_to_add_hand_networks(ros_harness, tmp_path):
    for file_name in downloads.DETECTOR_FILE_NAME, downloads.LANDMARKER_FILE_NAME:
        (tmp_path / file_name).write_bytes(downloads.load_network(file_name))
    ros_harness.start_node(models_dir=tmp_path)
    assert ros_harness.send_image(ros_harness.create_camera(), render_face(), 0)["status"] == "ok"
    ros_harness.wait_until(lambda: "hand_at_ear is off" in ros_harness.get_diagnostic(PIPELINE)[1])
    assert f"litefat models --dir {tmp_path}" in ros_harness.get_diagnostic(PIPELINE)[1]
