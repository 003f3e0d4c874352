"""The `driver_monitor` lifecycle node."""

import gc
import sys
import time
from contextlib import ExitStack

from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidTopicNameException
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.validate_topic_name import validate_topic_name
from std_srvs.srv import Trigger

from litefat_ros.camera.watchdog import TICK_PERIOD_S
from litefat_ros.errors import LitefatError, SettingsError
from litefat_ros.monitor import Monitor
from litefat_ros.ros import diagnostics, parameters, process, transport
from litefat_ros.ros.arguments import convert_arguments
from litefat_ros.ros.frame_processor import FrameProcessor
from litefat_ros.ros.outputs import MonitorOutputs
from litefat_ros.ros.publishers import create_publisher
from litefat_ros.settings.declarations import SETTING_FIELDS, NodeSettings, Settings
from litefat_ros.settings.file import ParameterFile

REPORT_PERIOD_S = 0.5
SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE


class DriverMonitor(LifecycleNode):
    """Owns the parameters, the lifecycle and the diagnostics, and a `FrameProcessor` while it is active."""

    def __init__(self, parameter_files: list[ParameterFile]) -> None:
        super().__init__("driver_monitor", automatically_declare_parameters_from_overrides=True)
        parameters.declare_settings(self, parameter_files)
        self._monitor: Monitor | None = None
        self._processor: FrameProcessor | None = None
        self._configure_error, self._next_report_time_s = "", 0.0
        self._diagnostics_publisher = create_publisher(self, DiagnosticArray, "/diagnostics", 10)
        self.add_on_set_parameters_callback(self._on_parameters)
        self._timer = self.create_timer(
            TICK_PERIOD_S, self._on_tick, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )
        self._reject_invalid_transitions()
        if self._get_settings()[1].autostart:
            if self.trigger_configure() != SUCCESS:
                raise LitefatError("the monitor could not start")
            self.trigger_activate()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        settings, node_settings = self._get_settings()
        try:
            if node_settings.speed_topic:
                validate_topic_name(node_settings.speed_topic)
            monitor = Monitor(settings)
            self._outputs = MonitorOutputs(self)
        except (LitefatError, InvalidTopicNameException) as error:
            self._configure_error = f"cannot configure: {error}"
            self.get_logger().error(self._configure_error)
            self._publish_diagnostics()
            return FAILURE
        self._monitor, self._configure_error = monitor, ""
        self._reset_service = self.create_service(Trigger, "~/reset", self._on_reset)
        return SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._monitor
        self._monitor.reset()  # the driver may have changed while the node was inactive
        speed_topic = self._get_settings()[1].speed_topic
        self._processor = FrameProcessor(
            self, self._monitor, self._outputs, speed_topic, self._publish_diagnostics, self._on_frame
        )
        self.get_logger().info(f"subscribed to {self._processor.camera.source.topic}")
        return SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        if self._processor:
            self._processor.close()
            self._processor = None
            self._publish_diagnostics()
        return SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        if self._monitor:
            self._outputs.close()
            self.destroy_service(self._reset_service)
            self._monitor = None
            gc.collect()  # the networks are in reference cycles, with too few objects to trigger a collection
        return SUCCESS

    on_shutdown = on_error = on_cleanup

    def _get_settings(self, changes: list[Parameter] | None = None) -> tuple[Settings, NodeSettings]:
        return parameters.parameters_to_settings(
            [*self.get_parameters(list(SETTING_FIELDS)), *(changes or [])]
        )

    def _on_parameters(self, changes: list[Parameter]) -> SetParametersResult:
        try:
            settings = self._get_settings(changes)[0]
            for change in changes:
                declared = SETTING_FIELDS.get(change.name)
                if (
                    self._monitor
                    and declared
                    and not declared.metadata["spec"].is_dynamic
                    and change.value != self.get_parameter(change.name).value
                ):
                    raise SettingsError(f"{change.name} can only change while the node is unconfigured")
        except SettingsError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if self._monitor:
            self._monitor.settings = settings
        return SetParametersResult(successful=True)

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        assert self._monitor
        self._monitor.reset()
        response.success, response.message = True, "the driver, the calibration and the counts are reset"
        return response

    def _reject_invalid_transitions(self) -> None:
        """Return a failure for a transition that the current state lacks; rclpy would raise and exit."""
        service = next(service for service in self.services if service.srv_type is ChangeState)
        change_state = service.callback

        def change_state_safely(
            request: ChangeState.Request, response: ChangeState.Response
        ) -> ChangeState.Response:
            try:
                return change_state(request, response)
            except RuntimeError as error:
                self.get_logger().warning(f"the transition was refused: {error}")
                return ChangeState.Response(success=False)

        service.callback = change_state_safely

    def _on_frame(self) -> None:
        """Postpone the timer while frames arrive, because waking the executor costs more than a tick."""
        self._timer.reset()
        if time.monotonic() >= self._next_report_time_s:
            self._on_tick()

    def _on_tick(self) -> None:
        if self._processor:
            self._processor.run_periodic_checks()
        if (now_s := time.monotonic()) >= self._next_report_time_s:
            self._next_report_time_s = (now_s // REPORT_PERIOD_S + 1) * REPORT_PERIOD_S
            self._publish_diagnostics()

    def _publish_diagnostics(self) -> None:
        inactive = diagnostics.DiagnosticReport(
            [
                diagnostics.DiagnosticEntry(
                    diagnostics.ERROR, self._configure_error or "not monitoring: not active"
                )
            ],
            {},
        )
        reports = (
            self._processor.create_reports()
            if self._processor
            else dict.fromkeys(diagnostics.COMPONENTS, inactive)
        )
        diagnostics.publish_reports(
            self, self._diagnostics_publisher, reports, self._processor.frame_id if self._processor else ""
        )


def main() -> int:
    transport.apply_profile(transport.get_monitor_profile())
    with ExitStack() as stack:
        try:
            arguments, files = convert_arguments(sys.argv, stack)
        except SettingsError as error:
            return process.report_error(error)
        return process.run_node(lambda: DriverMonitor(files), arguments)
