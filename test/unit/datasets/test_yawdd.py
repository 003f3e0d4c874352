import shutil

import pytest
from support import scenes

from litefat_ros.datasets.dataset import (
    NORMAL,
    NOT_YAWNING,
    TALKING,
    YAWNING,
)
from litefat_ros.datasets.loader import load_dataset
from litefat_ros.datasets.provenance import find_seen_people
from litefat_ros.datasets.yawdd import read_levels, read_segments
from litefat_ros.errors import DataError
from litefat_ros.perception.models.activity_model_file import ModelFile


@pytest.fixture
def yawdd_directory(tmp_path):
    video = scenes.write_video(
        tmp_path / "a.avi", scenes.make_frames(*[scenes.render_empty_image(0, (16, 16))] * 180), "mpeg4"
    )
    for name in (
        "Mirror/Female_mirror/23-FemaleNoGlasses-Talking&Yawning.avi",
        "Mirror/Female_mirror/23-FemaleSunGlasses-Normal.avi",
        "Mirror/Male_mirror/23-MaleGlassesBeard-Yawning.avi",
        "Mirror/Male_mirror/2-MaleGlasses-Talking.avi",
        "Mirror/Male_mirror/2-MaleGlasses-Yawning.avi",
        "Dash/Female/23-FemaleGlasses.avi.avi",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(video, tmp_path / name)
    return tmp_path


def test_yawdd_loads_frame_and_segment_labels(yawdd_directory):
    with pytest.raises(DataError, match="--labels"):
        load_dataset(yawdd_directory)
    (yawdd_directory / "23-FemaleNoGlasses-Talking&yawning.csv").write_text(
        "yawn\n" + "0\n" * 60 + "3\n" * 90 + "0\n" * 200
    )
    (yawdd_directory / "a.lst").write_text(
        "23-MaleGlassesBeard-Yawning.avi 0 3 0 4 6 2 5 7 0 8 -1 2\n\n23-FemaleGlasses.avi.avi 3 5 2\n"
    )
    dataset = load_dataset(yawdd_directory)
    assert {
        sample.path.name: (
            sample.person,
            [(round(segment.end_s), segment.label) for segment in sample.segments],
        )
        for sample in dataset.samples
    } == {
        "23-FemaleGlasses.avi.avi": ("dash-female-23", [(2, NOT_YAWNING), (5, YAWNING), (12, NOT_YAWNING)]),
        "23-FemaleNoGlasses-Talking&Yawning.avi": (
            "mirror-female-23",
            [(2, NOT_YAWNING), (5, YAWNING), (12, NOT_YAWNING)],
        ),
        "23-FemaleSunGlasses-Normal.avi": ("mirror-female-23", [(12, NORMAL)]),
        "2-MaleGlasses-Talking.avi": ("mirror-male-2", [(12, TALKING)]),
        "23-MaleGlassesBeard-Yawning.avi": ("mirror-male-23", [(3, NORMAL), (12, YAWNING)]),
    }
    assert [("overlaps" in warning, "skipped" in warning) for warning in dataset.warnings] == [
        (False, True),
        (True, False),
        (True, False),
    ]
    assert max(clip.segment.end_s - clip.segment.start_s for clip in dataset.split_into_clips()) <= 5
    assert len(find_seen_people(ModelFile.load().description.sources, dataset)) == 4


def test_all_published_yawdd_labels_are_read(data_directory):
    assert (
        len([path for path in data_directory.glob("yawdd-labels/frames/*") if len(read_levels(path))]) == 320
    )
    assert all(read_segments(path) for path in data_directory.glob("yawdd-labels/segments/*"))
