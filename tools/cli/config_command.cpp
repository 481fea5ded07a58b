// gridfold config: checks a file of settings, and prints the profiles.
#include <memory>

#include "agent/node/enrolment.hpp"
#include "agent/node/files.hpp"
#include "agent/node/member_files.hpp"
#include "schema/text.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/data_folder.hpp"
#include "tools/cli/folder_owner.hpp"
#include "tools/field/profiles.hpp"

namespace gridfold::cli {
namespace {

struct ConfigOptions {
  std::string file;
  std::string data;
  std::string profile;
};

std::string gist_of(const Config& config) {
  return fmt::format(
      "{}{}; {} MB for jobs; {}; {}", config.dial_out_only ? "dials out only" : "listens on " + config.listen,
      config.monthly_mb == 0 ? "" : fmt::format(", within {} MB a month", config.monthly_mb), config.memory_mb,
      config.copies > 1 ? fmt::format("tables are kept on {} nodes", config.copies) : "no copies by default",
      counted(config.sources.all.size(), "source"));
}

// What the agent would find only in the node's folder, and as its owner.
Result<> check_in_folder(const std::filesystem::path& folder, const Config& config) {
  GRIDFOLD_TRY(become_owner_of(folder, RootKeeps::nothing));
  GRIDFOLD_TRY(load_config(folder));
  for (const std::string& name : field::files_named_in(config)) GRIDFOLD_TRY(read_small_file(folder / name));
  if (!is_enrolled(folder)) return {};
  GRIDFOLD_ASSIGN(const election::MemberState state, load_state(folder));
  GRIDFOLD_ASSIGN(const KeyPair keys, load_keys(folder));
  const Member* self = state.record.find(state.self);
  return self == nullptr ? Result<>() : check_identity(folder, config, keys, *self);
}

Result<> declare_sound(const std::string& file, const Config& config) {
  tell(fmt::format("{} is sound: {}", file, gist_of(config)));
  if (config.monthly_mb != 0 && config.copies > 1) {
    tell("  but copies of every table may spend most of that month's cap; see copies under [all_tables]");
  }
  return {};
}

Result<> check_settings_file(const ConfigOptions& options) {
  if (!options.file.empty()) {
    GRIDFOLD_ASSIGN(const std::string text, read_small_file(options.file));
    GRIDFOLD_ASSIGN(const Config config, parse_config(options.file, text));
    return declare_sound(options.file, config);
  }
  GRIDFOLD_ASSIGN(const std::filesystem::path folder, choose_folder(options.data));
  std::error_code ignored;
  if (!std::filesystem::is_directory(folder, ignored)) {
    return fail(Errc::bad_input, "there is no folder {}; name a file, or a node's folder with --data", folder.string());
  }
  GRIDFOLD_ASSIGN(const Config config, load_config(folder));
  GRIDFOLD_TRY(check_in_folder(folder, config));
  const bool has_file = std::filesystem::exists(folder / kConfigFile, ignored);
  return declare_sound(has_file ? (folder / kConfigFile).string() : folder.string() + ", with the defaults,", config);
}

}  // namespace

Command config_command() {
  const auto options = std::make_shared<ConfigOptions>();
  return {
      .name = "config",
      .summary = "Check a file of settings, or print a device's profile",
      .examples = {"gridfold config check", "gridfold config profile raspberry-pi"},
      .subcommands = {
          {.name = "check",
           .summary = "Read a file of settings as the agent would, and name the first mistake",
           .examples = {"gridfold config check", "gridfold config check my-gateways.toml"},
           .options = {{"FILE", "", "By default the node's gridfold.toml", &options->file}, data_option(options->data)},
           .run = [options] { return check_settings_file(*options); }},
          {.name = "profile",
           .summary = "Print the commented settings for a kind of device",
           .examples = {"gridfold config profile lte-gateway > my-gateways.toml"},
           .options = {{"NAME", "", "One of " + format_list(field::profile_names()), &options->profile, true}},
           .run = [options] {
             return field::load_profile(options->profile).and_then([](const field::Profile& profile) {
               return write_output(profile.text);
             });
           }}}};
}

}  // namespace gridfold::cli
