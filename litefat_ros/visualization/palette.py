"""The colour of each state label, shared by the overlay, the report and the rqt plugin."""

from litefat_ros.state import Alert

GREY, GREEN, BLUE, YELLOW, ORANGE, RED, PURPLE = (
    "#8a9099",
    "#3fa66a",
    "#4a90d9",
    "#e8c33a",
    "#ee8527",
    "#d92f2f",
    "#a05fc9",
)

SLATE = "#b9c4d2"

COLOURS = {
    "unknown": GREY,
    "starting": GREY,
    "ok": GREEN,
    "no_face": YELLOW,
    "no_camera": ORANGE,
    "fault": RED,
    "none": GREEN,
    "notice": YELLOW,
    "warning": ORANGE,
    "critical": RED,
    "normal": SLATE,  # not green: it describes only the mouth, so a sleeping driver is "normal" too
    "talking": BLUE,
    "yawning": PURPLE,
    "open": GREEN,
    "closed": RED,
    "lowered": ORANGE,
    "occluded": GREY,
    "road": GREEN,
    "away": ORANGE,
}
# The `DriverState` fields that timelines show, from top to bottom.
TIMELINE_FIELDS = "alert", "activity", "eyes", "attention", "status"


def get_alert_title(alert: Alert) -> str:
    return "NO ALERT" if alert is Alert.NONE else alert.name
