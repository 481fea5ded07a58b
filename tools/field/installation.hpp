// Brings each host to the newest package, without letting a bad one stop the whole fleet.
#pragma once

#include "tools/field/deployed_hosts.hpp"

namespace gridfold::field {

// Surveys the hosts, installs, and starts those that are in a cluster. Of the agents that run, one is upgraded first
// and voters go singly; after one has failed to come back, no other is touched.
void install_on(const DeployedHosts& hosts);

}  // namespace gridfold::field
