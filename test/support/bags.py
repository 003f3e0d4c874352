"""Write real bags with `rosbags`."""

import numpy as np
from rosbags import rosbag1, rosbag2
from support import encodings

from litefat_ros import messages
from litefat_ros.recordings.ros_types import load_typestore

EPOCH_S = 1_700_000_000


def write_bag(
    path,
    frames,
    storage="mcap",
    jpeg=False,
    topics=("/cam/image_raw",),
    speed=None,
    compression=None,
    frame_id="cabin",
    speed_until_s=0,
):
    is_ros1 = storage == "ros1"
    store = load_typestore(is_ros1)
    types = {
        name.rpartition("/")[2]: message_class
        for name, message_class in store.types.items()
        if name != "std_msgs/msg/Time"
    }
    writer = (
        rosbag1.Writer(path)
        if is_ros1
        else rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
    )
    if compression and is_ros1:
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    elif compression:
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)

    def write_message(connection, stamp_s, **fields):
        stamp_ns = EPOCH_S * 10**9 + round(stamp_s * 1e9)
        ros1_fields = {"seq": 0} if is_ros1 else {}
        header = types["Header"](
            stamp=types["Time"](*divmod(stamp_ns, 10**9)), frame_id=frame_id, **ros1_fields
        )
        message = store.types[connection.msgtype](header=header, **fields)
        writer.write(
            connection,
            stamp_ns,
            (store.serialize_ros1 if is_ros1 else store.serialize_cdr)(message, connection.msgtype),
        )

    with writer:
        message_type = messages.COMPRESSED_IMAGE if jpeg else messages.IMAGE
        camera_connections = [writer.add_connection(topic, message_type, typestore=store) for topic in topics]
        speed_connection = writer.add_connection("/speed", "geometry_msgs/msg/TwistStamped", typestore=store)
        twist = types["Twist"](types["Vector3"](speed or 0.0, 0.0, 0.0), types["Vector3"](0.0, 0.0, 0.0))
        for stamp_s, image in frames:
            if speed is not None:
                write_message(speed_connection, stamp_s, twist=twist)
            fields = vars(
                encodings.make_compressed_message(image) if jpeg else encodings.make_raw_message(image)
            )
            for connection in camera_connections:
                write_message(
                    connection, stamp_s, **fields | {"data": np.frombuffer(fields["data"], np.uint8)}
                )
        if speed_until_s:
            write_message(speed_connection, speed_until_s, twist=twist)
    return path


def create_message(message_type, stamp_s=None, **fields):
    """Return a message, with a header if `stamp_s` is given."""
    types = load_typestore().types
    if stamp_s is not None:
        fields["header"] = types["std_msgs/msg/Header"](create_ros_time(stamp_s), "cabin")
    if isinstance(fields.get("data"), bytes):
        fields["data"] = np.frombuffer(fields["data"], np.uint8)
    return types[message_type](**fields)


def create_ros_time(seconds):
    return load_typestore().types["builtin_interfaces/msg/Time"](*divmod(round(seconds * 1e9), 10**9))


def write_records(path, records):
    """Write `records` of (topic, seconds after `EPOCH_S`, message).

    Any message except a topic's first may be raw bytes.
    """
    store, connections = load_typestore(), {}
    with rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin.MCAP) as writer:
        for topic, log_time_s, content in records:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, content.__msgtype__, typestore=store)
            data = (
                content if isinstance(content, bytes) else store.serialize_cdr(content, content.__msgtype__)
            )
            writer.write(connections[topic], EPOCH_S * 10**9 + round(log_time_s * 1e9), data)
    return path


def create_jpeg_records(frames, get_stamp=lambda time_s: EPOCH_S + time_s):
    return [
        (
            "/cam",
            time_s,
            create_message(
                messages.COMPRESSED_IMAGE, get_stamp(time_s), **vars(encodings.make_compressed_message(image))
            ),
        )
        for time_s, image in frames
    ]


def create_fix(time_s, latitude_deg, longitude_deg, status=0):
    """Return a NavSatFix. A `status` of -1 is no fix."""
    return create_message(
        "sensor_msgs/msg/NavSatFix",
        EPOCH_S + time_s,
        status=create_message("sensor_msgs/msg/NavSatStatus", status=status, service=1),
        latitude=latitude_deg,
        longitude=longitude_deg,
        altitude=0.0,
        position_covariance=np.zeros(9),
        position_covariance_type=0,
    )
