<?xml version="1.0" encoding="UTF-8"?>
<!-- Added to node.xml and udp_only.xml: a buffer that holds a raw image whatever the camera's settings.
     Linux cuts the buffer to net.core.rmem_max. Under 4 MiB, quick_resend.xml does better. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_buffer</transport_id>
      <type>UDPv4</type>
      <receiveBufferSize>33554432</receiveBufferSize>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>for_sending</transport_id>
      <type>SHM</type>
    </transport_descriptor>
  </transport_descriptors>
  <participant>
    <rtps>
      <userTransports>
        <transport_id>large_buffer</transport_id>
        <transport_id>for_sending</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
