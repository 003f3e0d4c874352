from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from litefat_ros.datasets.dataset import (
    NORMAL,
    TALKING,
    YAWNING,
    Clip,
    Dataset,
    Sample,
    Segment,
)
from litefat_ros.datasets.splits import make_split


@given(
    st.lists(
        st.tuples(st.integers(0, 9), st.sampled_from([NORMAL, TALKING, YAWNING]), st.floats(1, 20)),
        max_size=30,
    ),
    st.integers(0, 99),
    st.integers(2, 5),
)
def test_person_split_is_disjoint_and_folds_cover_each_clip_once(videos, seed, fold_count):
    clips = Dataset(
        "",
        Path(),
        [
            Sample(Path(str(index)), str(person), (Segment(0, duration_s, label),))
            for index, (person, label, duration_s) in enumerate(videos)
        ],
    ).split_into_clips()
    test_clips: list[Clip] = []
    for fold in range(fold_count):
        split = make_split(clips, "person", seed, fold, fold_count)
        assert not {clip.sample.person for clip in split.train} & {clip.sample.person for clip in split.test}
        assert split == make_split(clips, "person", seed, fold, fold_count) and len(
            split.train + split.test
        ) == len(clips)
        test_clips += split.test
    assert len(test_clips) == len(set(test_clips)) == len(clips)
