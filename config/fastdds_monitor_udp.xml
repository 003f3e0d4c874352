<?xml version="1.0" encoding="UTF-8"?>
<!-- Like fastdds_monitor.xml, but messages arrive over UDP in the monitor's own large receive buffer, so
     they never overflow the camera's shared memory. The monitor uses it if the system allows such a
     buffer. ROS_AUTOMATIC_DISCOVERY_RANGE still controls discovery. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>large_shared_memory</transport_id>
        <type>SHM</type>
        <segment_size>8388608</segment_size>
        <port_queue_capacity>4096</port_queue_capacity>
      </transport_descriptor>
      <transport_descriptor>
        <transport_id>large_udp</transport_id>
        <type>UDPv4</type>
        <receiveBufferSize>16777216</receiveBufferSize>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="monitor" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>large_shared_memory</transport_id>
          <transport_id>large_udp</transport_id>
        </userTransports>
        <listenSocketBufferSize>16777216</listenSocketBufferSize>
        <defaultUnicastLocatorList><locator><udpv4/></locator></defaultUnicastLocatorList>
        <useBuiltinTransports>true</useBuiltinTransports>
      </rtps>
    </participant>
  </profiles>
</dds>
