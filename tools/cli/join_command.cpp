// gridfold join: makes this node a member of the cluster that invited it.
#include <memory>

#include "agent/ingest/byte_sources.hpp"
#include "agent/ingest/file_source.hpp"
#include "agent/node/enrolment.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/data_folder.hpp"
#include "tools/cli/enrol_options.hpp"
#include "tools/cli/interruption.hpp"

namespace gridfold::cli {
namespace {

constexpr std::size_t kMaxTokenBytes = 4096;  // With three of the longest addresses, one has 1,300.

struct JoinOptions : EnrolOptions {
  std::string token;
  std::string replaced;
  bool only_check = false;
};

Result<> check_invitation(const JoinOptions& options) {
  GRIDFOLD_ASSIGN(const Config config, choose_folder(options.data).and_then(load_config));
  GRIDFOLD_TRY(greet_cluster(config, options.token));
  tell("the cluster answers to this invitation");
  return {};
}

Result<> join(JoinOptions options) {
  const bool replaces = !options.replaced.empty();
  if (replaces && !options.name.empty() && options.name != options.replaced) {
    return fail(Errc::usage, "a replacement takes the name of the node that it replaces; leave out --name");
  }
  if (replaces) options.name = options.replaced;
  if (options.token == "-") {
    GRIDFOLD_ASSIGN(options.token, read_up_to(standard_input(wait_for_input), kMaxTokenBytes));
  }
  if (options.only_check) return check_invitation(options);
  return enrol(options, "has joined the cluster", [&](const std::filesystem::path& folder, Config config) {
    return join_cluster(folder, std::move(config), options.token, replaces);
  });
}

}  // namespace

Command join_command() {
  const auto options = std::make_shared<JoinOptions>();
  return {
      .name = "join",
      .summary = "Join a cluster with an invitation from one of its operators",
      .examples = {"gridfold join TOKEN --name south --profile raspberry-pi",
                   "ssh north gridfold invite | gridfold join -", "gridfold join TOKEN --replace south"},
      .options = with_enrol_options(
          {{"TOKEN", "", "What `gridfold invite` printed; - reads it from standard input, unseen by other users",
            &options->token, true},
           {"--replace", "NAME", "Take the place of this dead or removed node", &options->replaced},
           {"--check", "", "Only see whether the cluster answers; an agent may run meanwhile", &options->only_check}},
          *options),
      .run = [options] { return join(*options); }};
}

}  // namespace gridfold::cli
