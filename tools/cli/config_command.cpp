// gridfold config: checks a file of settings, and prints the profiles.
#include <memory>

#include "agent/node/files.hpp"
#include "schema/text.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/data_folder.hpp"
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

Result<> check_settings_file(const ConfigOptions& options) {
  std::string file = options.file;
  if (file.empty()) {
    GRIDFOLD_ASSIGN(const std::filesystem::path folder, choose_folder(options.data));
    file = folder / kConfigFile;
  }
  GRIDFOLD_ASSIGN(const std::string text, read_small_file(file));
  GRIDFOLD_ASSIGN(const Config config, parse_config(file, text));
  tell(fmt::format("{} is sound: {}", file, gist_of(config)));
  return {};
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
