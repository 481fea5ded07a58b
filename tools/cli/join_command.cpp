// gridfold join: makes this node a member of the cluster that invited it.
#include <memory>

#include "agent/node/enrolment.hpp"
#include "tools/cli/enrol_options.hpp"

namespace gridfold::cli {

Command join_command() {
  const auto options = std::make_shared<EnrolOptions>();
  const auto token = std::make_shared<std::string>();
  const EnrolStep join = [token](const std::filesystem::path& folder, Config config) {
    return join_cluster(folder, std::move(config), *token);
  };
  return {.name = "join",
          .summary = "Join a cluster with an invitation from one of its nodes",
          .examples = {"gridfold join \"$(ssh north gridfold invite)\" --name south"},
          .options = with_enrol_options({{"TOKEN", "", "What `gridfold invite` printed", token.get(), true}}, *options),
          .run = [options, join] { return enrol(*options, "has joined the cluster", join); }};
}

}  // namespace gridfold::cli
