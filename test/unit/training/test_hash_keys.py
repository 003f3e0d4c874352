"""The hashes that name stored ablation scores and cached features."""

import pytest

from litefat_ros.datasets.dataset import NORMAL, YAWNING, Clip, Dataset, Sample, Segment
from litefat_ros.datasets.splits import Split
from litefat_ros.training.ablate import _AblationRun
from litefat_ros.training.config import SHIPPED_CONFIG
from litefat_ros.training.data import prepare
from litefat_ros.training.data.prepare import PreparationConfig, prepare_features


@pytest.fixture
def sample(tmp_path):
    (tmp_path / "a.mkv").write_bytes(b"video")
    return Sample(tmp_path / "a.mkv", "p1", ())


def test_ablation_run_id_matches_released_version(sample, tmp_path):
    split = Split([Clip(sample, Segment(0.0, 1.5, NORMAL))], [Clip(sample, Segment(1.5, 4.0, YAWNING))])
    run = _AblationRun("litefat", SHIPPED_CONFIG, Dataset("", tmp_path, [sample]), split, "cpu")
    assert run.run_id == "eab9b6d7c584"  # computed by commit 25408a3


def test_every_cache_key_glob_matches_a_file():
    assert len(prepare._find_cache_key_files()) >= len(prepare._CACHE_KEY_GLOBS)


def test_cache_key_glob_without_match_raises(sample, monkeypatch):
    monkeypatch.setattr(prepare, "_CACHE_KEY_GLOBS", (*prepare._CACHE_KEY_GLOBS, "moved/*.py"))
    with pytest.raises(FileNotFoundError, match=r"'moved/\*\.py' matches no file"):
        prepare_features([sample], PreparationConfig("mouth", 0.1, ("clean",), b""))
