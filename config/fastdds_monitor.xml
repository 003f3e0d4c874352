<?xml version="1.0" encoding="UTF-8"?>
<!-- The monitor loads this automatically, unless a profile is set. Fast DDS's default shared-memory segment
     is smaller than one overlay, and a full segment delays the states too.
     It changes only shared memory: ROS_AUTOMATIC_DISCOVERY_RANGE still controls discovery. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>large_shared_memory</transport_id>
        <type>SHM</type>
        <segment_size>8388608</segment_size>
        <port_queue_capacity>4096</port_queue_capacity>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="monitor" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>large_shared_memory</transport_id>
        </userTransports>
        <useBuiltinTransports>true</useBuiltinTransports>
      </rtps>
    </participant>
  </profiles>
</dds>
