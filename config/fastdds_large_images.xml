<?xml version="1.0" encoding="UTF-8"?>
<!-- For the camera's process: Fast DDS's default shared-memory segment is smaller than one frame,
     so most best-effort frames are lost. Set FASTRTPS_DEFAULT_PROFILES_FILE to this file up to Jazzy, and
     FASTDDS_DEFAULT_PROFILES_FILE from Kilted.
     It changes only shared memory: ROS_AUTOMATIC_DISCOVERY_RANGE still controls discovery. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>large_shared_memory</transport_id>
        <type>SHM</type>
        <segment_size>67108864</segment_size>
        <port_queue_capacity>4096</port_queue_capacity>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="large_images" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>large_shared_memory</transport_id>
        </userTransports>
        <useBuiltinTransports>true</useBuiltinTransports>
      </rtps>
    </participant>
  </profiles>
</dds>
