"""The systems under test in the accuracy tables. Ours uses models not trained on the sample's person."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.common import DATA_DIRECTORY, ROOT, Frames, PeerServer, run_monitor
from litefat_ros.cli.main import main as run_cli
from litefat_ros.datasets.dataset import Sample
from litefat_ros.monitor import Monitor
from litefat_ros.perception.models.activity_model_file import ModelFile
from litefat_ros.perception.models.eye_model_file import EyeModelFile
from litefat_ros.settings import Settings
from litefat_ros.state import FIELD_TYPES, NAN, Alert, Cause, DriverState, Eyes, LabeledEnum, Roi

FOLD_DIRECTORIES = [ROOT / "runs" / f"fold-{fold}" for fold in range(3)]
PEER_WARNING_DELAY_S = 1.0
EYE_STEP_COUNT = 7000  # half of the shipped network's, which saves 40 min of CPU over the three folds

SystemUnderTest = Callable[[Sample, Frames], list[DriverState]]


@cache
def _get_model_people(setting_name: str, fold: int | None) -> tuple[str, set[str]]:
    """Return the path of a model, and its training people. Fold None is the shipped model."""
    is_eye_model, path = setting_name == "eye_model", ""
    if fold is not None:
        directory, fold_arguments = FOLD_DIRECTORIES[fold], [str(DATA_DIRECTORY), "--fold", str(fold)]
        path = f"{directory}.eyes" if is_eye_model else f"{directory}.litefat"
        eye_commands = [
            ["train-eyes", *fold_arguments, "--steps", str(EYE_STEP_COUNT), "--force", "--out", path]
        ]
        activity_commands = [
            ["train", *fold_arguments, "--preset", "shipped", "--out", str(directory)],
            ["export", str(directory), "--out", path],
        ]
        if not Path(path).exists() and any(map(run_cli, eye_commands if is_eye_model else activity_commands)):
            raise SystemExit(1)
    sources = EyeModelFile.load(path).sources if is_eye_model else ModelFile.load(path).description.sources
    return path, _get_people(sources)


def _get_people(provenance_records: list[dict[str, Any]]) -> set[str]:
    return {person for record in provenance_records for person in record["people"]}


@cache
def _get_monitor(model_path: str, eye_model_path: str) -> Monitor:
    return Monitor(Settings(model=model_path, eye_model=eye_model_path))


def get_held_out_monitor(sample: Sample) -> Monitor:
    """Return a monitor whose models were not trained on `sample.person`. Shipped ones are preferred."""
    paths = (
        next(
            path
            for path, people in (_get_model_people(setting_name, fold) for fold in (None, 0, 1, 2))
            if sample.person not in people
        )
        for setting_name in ("model", "eye_model")
    )
    return _get_monitor(*paths)


def run_held_out_monitor(sample: Sample, frames: Frames) -> list[DriverState]:
    return list(map(_dict_to_state, run_monitor(get_held_out_monitor(sample), frames).states))


def _dict_to_state(fields: dict[str, Any]) -> DriverState:
    state = DriverState()
    for name, value in fields.items():
        if name == "causes":
            value = Cause(sum(Cause[label.upper()] for label in value))
        elif name == "face":
            value = Roi(**value)
        elif issubclass(FIELD_TYPES[name], LabeledEnum):
            value = FIELD_TYPES[name][value.upper()]
        setattr(state, name, NAN if value is None else value)
    return state


def _add_closure_alerts(states: list[DriverState]) -> list[DriverState]:
    """Add a warning after an eye closure of `PEER_WARNING_DELAY_S`, because the peer has no alerts."""
    closure_start_s = math.inf
    for state in states:
        closure_start_s = min(closure_start_s, state.stamp_s) if state.eyes is Eyes.CLOSED else math.inf
        state.alert = Alert.NONE
        if state.stamp_s - closure_start_s >= PEER_WARNING_DELAY_S:
            state.alert, state.fatigue_alert, state.causes = Alert.WARNING, Alert.WARNING, Cause.EYES_CLOSED
    return states


@contextmanager
def start_systems() -> Iterator[dict[str, SystemUnderTest]]:
    with PeerServer() as peer:

        def run_peer_with_alerts(_: Sample, frames: Frames) -> list[DriverState]:
            return _add_closure_alerts(list(map(_dict_to_state, peer.process_frames(frames).states)))

        yield {"Ours": run_held_out_monitor, "Peer": run_peer_with_alerts}
