"""The HTML routes: the inbox, the fleet's page and each driver's page."""

from flask import Blueprint, Response, abort, g, render_template, request

from litefat_ros.recordings.results.drive import CAUSE_LABELS
from litefat_ros.recordings.results.statistics import sort_by_rate
from litefat_ros.review.fleet import MAX_DRIVER_LENGTH, MAX_NOTE_LENGTH
from litefat_ros.state import Alert

blueprint = Blueprint("pages", __name__, static_folder="static")


@blueprint.get("/")
def render_inbox() -> str:
    return render_template(
        "inbox.html",
        causes=CAUSE_LABELS,
        levels=[level.label for level in reversed(Alert) if level >= Alert.NOTICE],
        max_note_length=MAX_NOTE_LENGTH,
        max_driver_length=MAX_DRIVER_LENGTH,
        results_path=g.fleet.results.path,
        error_messages=g.fleet.read_snapshot().error_messages,
    )


@blueprint.get("/fleet")
def render_fleet() -> str:
    snapshot = g.fleet.read_snapshot()
    drivers = {drive_id: snapshot.get_driver(drive_id, drive) for drive_id, drive in snapshot.drives.items()}
    return render_template(
        "overview.html",
        statistics=snapshot.compute_statistics(dict.fromkeys(drivers, ""))[""],
        drivers=sort_by_rate(snapshot.compute_statistics(drivers)),
        results_path=g.fleet.results.path,
        error_messages=snapshot.error_messages,
    )


@blueprint.get("/driver")
def render_driver() -> str:
    snapshot, name = g.fleet.read_snapshot(), request.args.get("name", "")
    drives = {key: drive for key, drive in snapshot.drives.items() if snapshot.get_driver(key, drive) == name}
    if not drives:
        abort(404, f"No drive belongs to {name}.")
    drive_statistics = snapshot.compute_statistics({drive_id: drive_id for drive_id in drives})
    return render_template(
        "driver.html",
        name=name,
        statistics=snapshot.compute_statistics(dict.fromkeys(drives, name))[name],
        drive_rows=sorted(
            ((drive_id, drive, drive_statistics[drive_id]) for drive_id, drive in drives.items()),
            key=lambda row: -(row[1].epoch_s or 0),
        ),
        driver_names=snapshot.list_drivers(),
        max_driver_length=MAX_DRIVER_LENGTH,
    )


@blueprint.get("/shared.css")
def render_shared_style() -> Response:
    return Response(render_template("shared.css"), mimetype="text/css")
