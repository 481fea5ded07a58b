// gridfold invite: prints a token with which one node can join.
#include <memory>

#include "schema/text.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/session.hpp"

namespace gridfold::cli {
namespace {

struct InviteOptions {
  std::string data;
  Duration valid_for = std::chrono::hours(1);
};

Result<> invite(const InviteOptions& options) {
  GRIDFOLD_ASSIGN(const Session session, open_session(options.data, Access::read));
  GRIDFOLD_ASSIGN(const std::string token, session.service->invite(options.valid_for));
  GRIDFOLD_TRY(write_output(token + '\n'));
  tell(fmt::format("one node can join with this, within {}: gridfold join TOKEN", format_duration(options.valid_for)));
  return {};
}

}  // namespace

Command invite_command() {
  const auto options = std::make_shared<InviteOptions>();
  return {.name = "invite",
          .summary = "Print a token with which one more node can join",
          .examples = {"gridfold invite", "gridfold invite --valid-for 7d"},
          .options = {data_option(options->data),
                      {"--valid-for", "SPAN", "How long the token stays good; by default 1h", &options->valid_for}},
          .run = [options] { return invite(*options); }};
}

}  // namespace gridfold::cli
