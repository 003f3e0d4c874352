"""The rqt plugin: the panel, subscribed to `driver_state` and the overlay in rqt's namespace."""

from typing import Any

from rqt_gui_py.plugin import Plugin
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger

from litefat_ros.camera.image_messages import ImageDecoder
from litefat_ros.messages import message_to_state
from litefat_ros.msg import DriverState
from litefat_ros.visualization.panel import DriverMonitorPanel


class DriverMonitorPlugin(Plugin):
    """Uses the node that rqt provides to its plugins."""

    def __init__(self, context: Any) -> None:
        super().__init__(context)
        self.setObjectName("DriverMonitor")
        self._node, panel, decoder = context.node, DriverMonitorPanel(), ImageDecoder()
        panel.setObjectName("DriverMonitorPanel")
        context.add_widget(panel)
        self._reset_client = self._node.create_client(Trigger, "driver_monitor/reset")
        panel.reset_button.clicked.connect(lambda: self._reset_client.call_async(Trigger.Request()))
        self._subscriptions = [
            self._node.create_subscription(
                DriverState, "driver_state", lambda state: panel.receive_state(message_to_state(state)), 10
            ),
            self._node.create_subscription(
                Image,
                "driver_monitor/overlay",
                lambda image: panel.receive_overlay(decoder.decode(image).plane),
                1,
            ),
        ]

    def shutdown_plugin(self) -> None:
        self._node.destroy_client(self._reset_client)
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)
