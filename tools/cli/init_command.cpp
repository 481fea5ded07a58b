// gridfold init: founds a cluster with this node as its first member.
#include <memory>

#include "agent/node/enrolment.hpp"
#include "tools/cli/enrol_options.hpp"

namespace gridfold::cli {

Command init_command() {
  const auto options = std::make_shared<EnrolOptions>();
  return {.name = "init",
          .summary = "Found a cluster, with this node as its first member",
          .examples = {"gridfold init", "gridfold init --name north --advertise north.example.org:7421"},
          .options = with_enrol_options({}, *options),
          .run = [options] { return enrol(*options, "has founded a cluster", found_cluster); }};
}

}  // namespace gridfold::cli
