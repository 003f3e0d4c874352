"""The event recorder's buffer and files. It needs no ROS: `driver_recorder` feeds it serialized messages."""
