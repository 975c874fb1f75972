<?xml version="1.0" encoding="UTF-8"?>
<!-- Added to node.xml: receive by UDP alone. A process that is killed leaves its
     shared-memory port behind, and publishers go on writing to that for some seconds after a restart. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant>
    <rtps>
      <defaultUnicastLocatorList>
        <locator>
          <udpv4/>
        </locator>
      </defaultUnicastLocatorList>
    </rtps>
  </participant>
</profiles>
