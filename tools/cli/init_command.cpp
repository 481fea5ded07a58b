// gridfold init: founds a cluster with this node as its first member.
#include <memory>

#include "agent/ingest/byte_sources.hpp"
#include "agent/ingest/file_source.hpp"
#include "agent/node/enrolment.hpp"
#include "agent/node/files.hpp"
#include "agent/node/token.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/enrol_options.hpp"
#include "tools/cli/interruption.hpp"

namespace gridfold::cli {
namespace {

constexpr std::size_t kMaxRecoveryKeyBytes = 1024;  // Ample: one has some 60.

struct InitOptions : EnrolOptions {
  std::string recovery_file;
};

Result<SecretKey> recovery_secret(const std::string& file) {
  if (file.empty()) return KeyPair::generate().secret_key;
  return (file == "-" ? read_up_to(standard_input(wait_for_input), kMaxRecoveryKeyBytes) : read_small_file(file))
      .and_then(decode_recovery_key);
}

// The key is never stored, so that it is not stolen with the founder.
Result<> found(const InitOptions& options) {
  GRIDFOLD_ASSIGN(const SecretKey recovery, recovery_secret(options.recovery_file));
  GRIDFOLD_TRY(enrol(options, "has founded a cluster", [&](const std::filesystem::path& folder, Config config) {
    return found_cluster(folder, std::move(config), recovery);
  }));
  if (!options.recovery_file.empty()) return {};
  tell("keep the recovery key off this machine: it is shown only now, and stands in for a lost operator");
  const Result<> shown = write_output(encode_recovery_key(recovery) + '\n');
  if (shown) return {};
  return fail(Errc::io, "the recovery key is lost ({}); delete the folder's node.key and cluster.state, and init again",
              shown.error().message);
}

}  // namespace

Command init_command() {
  const auto options = std::make_shared<InitOptions>();
  return {.name = "init",
          .summary = "Found a cluster, with this node as its first operator",
          .examples = {"gridfold init",
                       "gridfold init --profile control-centre --name north --advertise north.example.org:7421"},
          .options = concatenated<Option>(
              {with_enrol_options({}, *options),
               {{"--recovery-key", "FILE", "For `deploy`, which makes the key itself; - is standard input",
                 &options->recovery_file}}}),
          .run = [options] { return found(*options); }};
}

}  // namespace gridfold::cli
