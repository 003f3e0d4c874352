"""The JSON routes of the inbox, its clips and the CSV downloads."""

import io
from typing import Any

from flask import Blueprint, Response, abort, g, request, send_file

from litefat_ros.policy.rules.registry import get_display_name
from litefat_ros.recordings.signal_log import POST_ALERT_S, PRE_ALERT_S
from litefat_ros.recordings.writers.templating import format_date, format_speed
from litefat_ros.review.alerts import ReviewableAlert
from litefat_ros.review.exports import export_events, export_labels
from litefat_ros.visualization.time_format import format_duration

PAGE_SIZE = 100
MAX_PLOT_DURATION_S = 60.0  # after the alert

blueprint = Blueprint("api", __name__)


@blueprint.get("/api/alerts")
def list_alerts() -> dict[str, Any]:
    """Return a page of the filtered alerts. It starts after the alert `after`, which need not match."""
    snapshot = g.fleet.read_snapshot()
    matches = alerts = snapshot.filter_alerts(request.args)
    if after_id := request.args.get("after"):
        sort_key = g.fleet.read_alert(after_id)[0].sort_key
        alerts = [alert for alert in matches if alert.sort_key > sort_key]
    return {
        "alerts": [
            _serialize_alert(alert, snapshot.get_driver(alert.drive_id, alert.drive))
            for alert in alerts[:PAGE_SIZE]
        ],
        "has_more": len(alerts) > PAGE_SIZE,
        "match_count": len(matches),
        "total_count": len(snapshot.alerts),
        "drive_count": len(snapshot.drives),
        "drivers": snapshot.list_drivers(),
    }


@blueprint.get("/api/alerts/<alert_id>")
def get_alert(alert_id: str) -> dict[str, Any]:
    alert, driver = g.fleet.read_alert(alert_id)
    drive, event = alert.drive, alert.event
    has_clip = bool(g.fleet.results.find_clip(drive, event))
    start_s = max(min(event.start_s - 3, event.time_s - 5), event.time_s - PRE_ALERT_S, drive.start_s)
    end_s = min(max(event.end_s, event.time_s) + POST_ALERT_S, event.time_s + MAX_PLOT_DURATION_S)
    end_s = max(min(end_s, drive.start_s + drive.totals["duration_s"]), event.time_s + 1)
    return _serialize_alert(alert, driver) | {
        "interval_s": [event.start_s, event.end_s],
        "alert_time_s": event.time_s,
        "plot_interval_s": [start_s, end_s],
        "signals": g.fleet.results.read_signals(drive, start_s, end_s),
        "clip_start_s": event.clip_start_s if has_clip else None,
        "clip_state": "available" if has_clip else _get_missing_clip_reason(alert),
        "speed": "" if event.speed_mps is None else format_speed(event.speed_mps),
        "position": ""
        if event.latitude_deg is None
        else f"{event.latitude_deg:.5f}, {event.longitude_deg:.5f}",
    }


@blueprint.patch("/api/alerts/<alert_id>")
def edit_review(alert_id: str) -> dict[str, Any]:
    changes, expected = _get_body_value("changes", dict), _get_body_value("expected", dict)
    return g.fleet.edit_review(alert_id, changes, expected).review._asdict()


@blueprint.post("/api/assignments")
def assign_driver() -> dict[str, Any]:
    drive_ids = [str(drive_id) for drive_id in _get_body_value("drive_ids", list)]
    g.fleet.assign_driver(drive_ids, _get_body_value("driver", str))
    return {}


@blueprint.get("/clips/<alert_id>.mp4")
def send_clip(alert_id: str) -> Response:
    alert, _ = g.fleet.read_alert(alert_id)
    if not (path := g.fleet.results.find_clip(alert.drive, alert.event)):
        abort(404, "This alert has no clip.")
    return send_file(path, "video/mp4", download_name="clip.mp4", etag=False)


@blueprint.get("/events.csv")
def send_events() -> Response:
    snapshot = g.fleet.read_snapshot()
    return _send_csv("events.csv", export_events(snapshot, snapshot.filter_alerts(request.args)))


@blueprint.get("/verdicts.csv")
def send_labels() -> Response:
    return _send_csv("verdicts.csv", export_labels(g.fleet.read_snapshot()))


def _send_csv(filename: str, content: bytes) -> Response:
    return send_file(io.BytesIO(content), "text/csv", as_attachment=True, download_name=filename)


def _get_body_value(key: str, value_type: type) -> Any:
    body = request.get_json()
    if not (isinstance(body, dict) and isinstance(body.get(key), value_type)):
        abort(400, f"Expected a JSON object in which {key} is a {value_type.__name__}.")
    return body[key]


def _get_missing_clip_reason(alert: ReviewableAlert) -> str:
    if alert.event.clip_suffix:
        return "deleted"
    return "silent" if alert.event.level == "notice" else "not_requested"


def _serialize_alert(alert: ReviewableAlert, driver: str) -> dict[str, Any]:
    drive, event = alert.drive, alert.event
    return {
        "id": alert.alert_id,
        "drive_id": alert.drive_id,
        "drive": drive.display_name,
        "driver": driver,
        "cause": event.event_type,
        "cause_name": get_display_name(event.event_type),
        "level": event.level,
        "duration_s": event.duration_s,
        "offset": format_duration(event.time_s),
        "date": format_date(drive.get_unix_time(event.time_s)),
        "is_date_estimated": drive.is_epoch_estimated,
        "is_current": alert.is_current,
        "review": alert.review._asdict(),
    }
