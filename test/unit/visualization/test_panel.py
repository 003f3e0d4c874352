import time

import pytest
from support import scenes

from litefat_ros.camera.image import LazyImage
from litefat_ros.monitor import Monitor
from litefat_ros.state import Alert, Cause, DriverState, Status
from litefat_ros.visualization import overlay
from litefat_ros.visualization.palette import COLOURS

widgets = pytest.importorskip(
    "python_qt_binding.QtWidgets", reason="Qt is not installed", exc_type=ImportError
)
from litefat_ros.visualization.panel import DriverMonitorPanel  # noqa: E402
from litefat_ros.visualization.qt_views import MESSAGE_TIMEOUT_S  # noqa: E402

APPLICATION = widgets.QApplication.instance() or widgets.QApplication([])


def get_pixel_colour(widget, x, y):
    return widget.grab().toImage().pixelColor(x, y).name()


def test_panel_shows_alert_and_is_disabled_after_message_timeout():
    panel = DriverMonitorPanel()
    panel.resize(1000, 520)
    panel.show()
    assert "NO MESSAGES" in panel.alert_indicator.text()
    panel.receive_overlay(scenes.render_face())
    panel.receive_state(
        DriverState(
            status=Status.OK,
            alert=Alert.CRITICAL,
            causes=Cause.EYES_CLOSED,
            p_yawning=0.75,
            latency_s=0.0021,
            perclos=0.21,
            fatigue=1.0,
            speed_mps=22.0,
            eye_openness=0.1,
            p_normal=0.25,
        )
    )
    panel.refresh()
    assert "CRITICAL" in panel.alert_indicator.text() and "eyes closed" in panel.alert_indicator.text()
    assert (panel.bars["yawning"].value(), panel.value_labels["latency"].text()) == (75, "2.1 ms")
    assert [panel.value_labels[name].text() for name in ("PERCLOS", "speed", "calibrated")] == [
        "0.21",
        "22.0 m/s",
        "no",
    ]
    assert panel.bars["fatigue"].value() == 100 and "normal" not in panel.bars
    assert panel.overlay_view.image.width() == 640
    assert get_pixel_colour(panel.alert_indicator, 15, 15) == COLOURS["critical"]
    time.sleep(MESSAGE_TIMEOUT_S)
    panel.refresh()
    assert (
        "NO MESSAGES" in panel.alert_indicator.text()
        and get_pixel_colour(panel.alert_indicator, 15, 15) == COLOURS["unknown"]
    )
    assert not panel.details.isEnabled() and panel.overlay_view.image is None
    assert COLOURS["critical"] in {
        get_pixel_colour(panel.timeline, panel.timeline.width() - x, 5) for x in range(1, 40)
    }


@pytest.mark.parametrize("size", [(480, 640), (480, 301), (3, 640)])
def test_overlay_has_alert_colour_and_even_height_for_any_image_size(size):
    monitor, image = Monitor(), LazyImage.from_array(scenes.render_face()[: size[0], -size[1] :])
    result = monitor.process_frame(image, 0.0)
    state, overlay_image = result.state, overlay.draw_overlay(result, "0:00:01.0")
    assert "#" + bytes(overlay_image[2, -2, ::-1]).hex() == COLOURS[state.alert.label]
    assert overlay_image.shape[0] % 2 == 0
