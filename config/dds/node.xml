<?xml version="1.0" encoding="UTF-8"?>
<!-- The Fast DDS profile that our nodes give themselves, unless you have set one. A process that has just started often
     misses the answer to its first announcement, and then waits for ours, which by default comes every three seconds. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="node" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <leaseAnnouncement>
            <sec>0</sec>
            <nanosec>500000000</nanosec>
          </leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
