// gridfold init: founds a cluster with this node as its first member.
#include <memory>

#include "agent/node/enrolment.hpp"
#include "agent/node/token.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/enrol_options.hpp"

namespace gridfold::cli {
namespace {

// The key is never stored, so that it is not stolen with the founder.
Result<> found(const EnrolOptions& options) {
  const SecretKey recovery = KeyPair::generate().secret_key;
  GRIDFOLD_TRY(enrol(options, "has founded a cluster", [&](const std::filesystem::path& folder, Config config) {
    return found_cluster(folder, std::move(config), recovery);
  }));
  tell("keep the recovery key off this machine: it is shown only now, and stands in for a lost operator");
  return write_output(encode_recovery_key(recovery) + '\n');
}

}  // namespace

Command init_command() {
  const auto options = std::make_shared<EnrolOptions>();
  return {.name = "init",
          .summary = "Found a cluster, with this node as its first operator",
          .examples = {"gridfold init",
                       "gridfold init --profile control-centre --name north --advertise north.example.org:7421"},
          .options = with_enrol_options({}, *options),
          .run = [options] { return found(*options); }};
}

}  // namespace gridfold::cli
