from itertools import islice

from support.scenes import get_value_sequence, make_frames, render_face, run_monitor, write_video

from litefat_ros.ros.nodes.video_camera import _read_file_frames


def test_short_looping_file_is_not_a_frozen_camera(tmp_path):
    images = [render_face(index)[::2, ::2] for index in range(8)]
    frames = _read_file_frames(write_video(tmp_path / "a.mkv", make_frames(*images)), loop=True, fps=None)
    assert get_value_sequence(run_monitor(islice(frames, 120)), "status") == ["ok"]
