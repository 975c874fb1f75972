<?xml version="1.0" encoding="UTF-8"?>
<!-- Added to node.xml: ask for lost data after 1 ms, not 5. A raw image is larger than a camera's default shared memory,
     so its first parts are often overwritten. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <data_reader profile_name="prompt_reader" is_default_profile="true">
    <times>
      <heartbeatResponseDelay>
        <sec>0</sec>
        <nanosec>1000000</nanosec>
      </heartbeatResponseDelay>
    </times>
  </data_reader>
</profiles>
