// An operator's commands about the cluster itself: invite, revoke, retire, voters, forget and recover.
#include <algorithm>
#include <array>
#include <memory>

#include "agent/api/copy_status.hpp"
#include "agent/node/files.hpp"
#include "schema/text.hpp"
#include "tools/cli/confirmation.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/enrol_options.hpp"
#include "tools/cli/first_boot_files.hpp"
#include "tools/cli/session.hpp"

namespace gridfold::cli {
namespace {

constexpr Duration kFirstBootValidity = std::chrono::days(14);  // Time to write the cards, ship them and fit them.

struct OperatorOptions {
  std::string data;
  std::string recovery_file;
  std::string name;
  std::vector<std::string> names;
  InviteRequest invitation{.valid_for = {}};
  std::string replaced;
  std::string withdrawn;
  FirstBootOptions first_boot;
  bool confirmed = false;
  bool automatic = false;
};

Option recovery_option(OperatorOptions& options) {
  return {"--recovery-key", "FILE", "Sign with the key that `init` printed, where no operator is left",
          &options.recovery_file};
}

Result<std::string> recovery_key(const OperatorOptions& options) {
  if (options.recovery_file.empty()) return "";
  GRIDFOLD_ASSIGN(std::string text, read_small_file(options.recovery_file));
  if (text.empty()) return fail(Errc::bad_input, "{} is empty", options.recovery_file);
  return text;
}

Result<> give_order(const OperatorOptions& options, std::string action, std::vector<std::string> names) {
  GRIDFOLD_ASSIGN(std::string key, recovery_key(options));
  GRIDFOLD_ASSIGN(const Session session, open_session(options.data, Access::read));
  GRIDFOLD_ASSIGN(const std::string outcome,
                  session.service->change_cluster({std::move(action), std::move(names), std::move(key)}));
  tell(outcome);
  return {};
}

Result<> invite(OperatorOptions options) {
  InviteRequest& request = options.invitation;
  const FirstBootOptions& first_boot = options.first_boot;
  const bool has_names = !first_boot.names_file.empty();
  const bool has_stray_folder = !first_boot.folder.empty() && options.withdrawn.empty();
  if (!has_names && (has_stray_folder || !first_boot.defaults.profile.empty() || first_boot.defaults.dial_out_only)) {
    return fail(Errc::usage, "--out, --profile and --dial-out-only go with --names");
  }
  const std::array subjects{request.name, options.replaced, options.withdrawn, first_boot.names_file};
  if (std::ranges::count(subjects, "") + 1 < std::ssize(subjects)) {
    return fail(Errc::usage, "give only one of --for, --replace, --withdraw and --names");
  }
  if (!options.withdrawn.empty()) {
    return give_order(options, "withdraw", {options.withdrawn}).map([&] {
      discard_first_boot_file(first_boot, options.withdrawn);
    });
  }
  request.replaces = !options.replaced.empty();
  if (request.replaces) request.name = options.replaced;
  if (request.valid_for == Duration()) request.valid_for = has_names ? kFirstBootValidity : InviteRequest().valid_for;
  GRIDFOLD_ASSIGN(request.recovery_key, recovery_key(options));
  GRIDFOLD_ASSIGN(const Session session, open_session(options.data, Access::read));
  if (has_names) return write_first_boot_files(*session.service, first_boot, request);
  GRIDFOLD_ASSIGN(const std::string token, session.service->invite(request));
  GRIDFOLD_TRY(write_output(token + '\n'));
  tell(fmt::format("one {} can join with this, within {}: gridfold join TOKEN{}", request.role,
                   format_duration(request.valid_for),
                   request.name.empty() ? "" : (request.replaces ? " --replace " : " --name ") + request.name));
  if (request.role == "member") tell("  a member cannot query the fleet; for a node that can, add --role operator");
  return {};
}

std::string losses_with(const FleetStatus& status, const NodeStatus& node) {
  std::string tables;
  const auto add = [&](const std::string& table, std::string_view about, std::uint64_t rows) {
    tables += fmt::format("\n  {}: {}{}", table, about, counted(rows, "row"));
    for (const CopyPlace& place : copies_of(status, node.name, table)) {
      tables += fmt::format("; {} has a copy as of {}, which only join --replace brings back", place.keeper->name,
                            as_of_text(*place.copy));
    }
  };
  if (node.vitals) {
    for (const Holding& held : node.vitals->holdings) add(held.table, "", held.rows);
  } else {
    for (const auto& [table, rows] : node.recorded_rows) add(table, "about ", rows);
  }
  if (tables.empty()) return fmt::format("{} held no table when it last reported", node.name);
  return fmt::format("queries will no longer see what {} held when it last reported:{}", node.name, tables);
}

Result<> retire(const OperatorOptions& options) {
  GRIDFOLD_ASSIGN(const Session session, open_session(options.data, Access::read));
  GRIDFOLD_ASSIGN(const FleetStatus status, session.service->status());
  const auto node = std::ranges::find(status.nodes, options.name, &NodeStatus::name);
  if (node != status.nodes.end() && node->name != status.self) {  // The node itself says what is wrong with the others.
    tell(losses_with(status, *node));
    if (!options.confirmed) GRIDFOLD_TRY(confirm(fmt::format("retire {} for good", node->name)));
  }
  return give_order(options, "retire", {options.name});
}

Result<> pin(const OperatorOptions& options) {
  if (options.automatic != options.names.empty()) return fail(Errc::usage, "name the voters, or say --auto");
  return give_order(options, "pin", options.names);
}

Result<> recover(const OperatorOptions& options) {
  if (!options.confirmed) {
    GRIDFOLD_TRY(confirm("make this node the only voter, and give up any change that only the lost voters know of"));
  }
  return give_order(options, "recover", {});
}

}  // namespace

Command invite_command() {
  const auto options = std::make_shared<OperatorOptions>();
  InviteRequest& request = options->invitation;
  FirstBootOptions& first_boot = options->first_boot;
  return {
      .name = "invite",
      .summary = "Print a token with which a node can join, or write first-boot files for many",
      .examples = {"gridfold invite", "gridfold invite --for south --role operator --valid-for 7d",
                   "gridfold invite --names gateways.csv --profile lte-gateway"},
      .options = concatenated<Option>(
          {{data_option(options->data),
            {"--role", "ROLE", "member (the default), operator or client", &request.role},
            {"--valid-for", "SPAN", "How long a token stays good; by default 1h, and with --names 14d",
             &request.valid_for},
            {"--for", "NAME", "Only a new node of this name can use the token", &request.name},
            {"--replace", "NAME", "Only the replacement of this node can use it", &options->replaced},
            {"--withdraw", "NAME", "End the open invitations for this name, as for a lost card", &options->withdrawn},
            recovery_option(*options)},
           under(
               "First-boot files, for cloud-init",
               Option{"--names", "FILE",
                      "A gateway's name on each line, or CSV with the columns name, site, role, profile and advertise",
                      &first_boot.names_file},
               Option{"--out", "DIR", "Where the files go; by default first-boot", &first_boot.folder},
               profile_option(first_boot.defaults.profile),
               Option{"--dial-out-only", "", "The gateways are behind NAT, and open no port",
                      &first_boot.defaults.dial_out_only})}),
      .run = [options] { return invite(*options); }};
}

Command revoke_command() {
  const auto options = std::make_shared<OperatorOptions>();
  return {.name = "revoke",
          .summary = "Cut a stolen node off at once, and for good",
          .examples = {"gridfold revoke south"},
          .options = {{"NODE", "", "The node", &options->name, true},
                      data_option(options->data),
                      recovery_option(*options)},
          .run = [options] { return give_order(*options, "revoke", {options->name}); }};
}

Command retire_command() {
  const auto options = std::make_shared<OperatorOptions>();
  return {.name = "retire",
          .summary = "Remove a node from the cluster, after telling what is lost with it",
          .examples = {"gridfold retire south"},
          .options = {{"NODE", "", "The node", &options->name, true},
                      data_option(options->data),
                      yes_option(options->confirmed),
                      recovery_option(*options)},
          .run = [options] { return retire(*options); }};
}

Command voters_command() {
  const auto options = std::make_shared<OperatorOptions>();
  return {.name = "voters",
          .summary = "Pin the nodes that elect the coordinator",
          .examples = {"gridfold voters north south east", "gridfold voters --auto"},
          .options = {{"NODE", "", "1, 3 or 5 nodes", &options->names},
                      data_option(options->data),
                      {"--auto", "", "Let the coordinator choose again", &options->automatic}},
          .run = [options] { return pin(*options); }};
}

Command forget_command() {
  const auto options = std::make_shared<OperatorOptions>();
  return {.name = "forget",
          .summary = "Clear a table's key and zone from the cluster, once every node has dropped it",
          .examples = {"gridfold forget readings"},
          .options = {{"TABLE", "", "The table", &options->name, true}, data_option(options->data)},
          .run = [options] { return give_order(*options, "forget", {options->name}); }};
}

Command recover_command() {
  const auto options = std::make_shared<OperatorOptions>();
  return {.name = "recover",
          .summary = "Take over a cluster that has lost most of its voters for good",
          .examples = {"gridfold recover"},
          .options = {data_option(options->data), yes_option(options->confirmed), recovery_option(*options)},
          .run = [options] { return recover(*options); }};
}

}  // namespace gridfold::cli
