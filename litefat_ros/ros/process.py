"""Process setup for every node: allocator settings, and a clean shutdown on SIGINT or SIGTERM."""

import ctypes
import signal
import sys
from collections.abc import Callable

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from litefat_ros.errors import LitefatError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def configure_allocator() -> None:
    """Keep frames on the heap. glibc would map each one, and the page faults cost more than the monitor."""
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(_M_TRIM_THRESHOLD, 256 << 20)
    libc.mallopt(_M_ARENA_MAX, 1)  # otherwise each DDS thread's arena retains freed frames


def record_stop_signals() -> list[int]:
    """Return a list to which each SIGINT and SIGTERM is appended from now on.

    A handler that raises is unreliable: Python discards the exception if it interrupts a `__del__`.
    """
    stop_signals: list[int] = []
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda received, _: stop_signals.append(received))
    return stop_signals


def run_node(create_node: Callable[[], Node], arguments: list[str] | None = None) -> int:
    """Spin a node until its `is_done` is true or a stop signal arrives, and return the exit status.

    The node must have a timer on the steady clock, so that the signal is handled promptly.
    """
    configure_allocator()
    stop_signals = record_stop_signals()
    try:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        return report_error(error)
    try:
        node, executor = create_node(), SingleThreadedExecutor()
        executor.add_node(node)
        ctypes.CDLL(None).malloc_trim(0)  # release the memory that start-up freed
        while not stop_signals and not getattr(node, "is_done", False):
            executor.spin_once()
        executor.shutdown()
        node.destroy_node()
    except LitefatError as error:
        return report_error(error)
    finally:
        rclpy.shutdown()
    return 0


def report_error(error: Exception) -> int:
    """Print `error` without a traceback, and return the exit status."""
    print(f"litefat: {error}", file=sys.stderr)
    return 1
