#include "tools/cli/enrol_options.hpp"

#include "agent/node/files.hpp"
#include "agent/node/toml_edit.hpp"
#include "schema/text.hpp"
#include "tools/cli/activity.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/data_folder.hpp"
#include "tools/field/profiles.hpp"

namespace gridfold::cli {
namespace {

// Whether it has become the folder's file. It may hold passwords.
Result<bool> place_profile(const std::filesystem::path& file, const std::string& text) {
  if (text.empty()) return false;
  if (std::error_code ignored; std::filesystem::exists(file, ignored)) {
    return fail(Errc::conflict, "{} exists; leave out --profile, or move the file away", file.string());
  }
  GRIDFOLD_TRY(replace_file(file, text, kOwnerOnly));
  return true;
}

// A profile for a free link has copies on, which would spend most of a cap.
std::string text_for_link(field::Profile profile, std::uint32_t monthly_mb) {
  if (monthly_mb == 0 || profile.config.monthly_mb != 0 || profile.config.copies == 1) return profile.text;
  set_toml_key(profile.text, "all_tables", "copies", "1  # But not over this metered link.");
  tell("the link is metered, so the profile's copies of every table are turned off; see [all_tables] in gridfold.toml");
  return profile.text;
}

Config with_typed(Config config, const EnrolOptions& options) {
  if (!options.name.empty()) config.name = options.name;
  if (!options.listen.empty()) config.listen = options.listen;
  if (!options.advertise.empty()) config.advertise = options.advertise;
  if (!options.site.empty()) config.site = options.site;
  config.dial_out_only |= options.dial_out_only;
  if (options.monthly_mb != 0) config.monthly_mb = options.monthly_mb;
  return config;
}

}  // namespace

Option profile_option(std::string& typed) {
  return {"--profile", "PROFILE",
          "The settings to start from: a file, or one of " + format_list(field::profile_names()), &typed};
}

std::vector<Option> with_enrol_options(std::vector<Option> arguments, EnrolOptions& options) {
  arguments.insert(
      arguments.end(),
      {data_option(options.data),
       {"--name", "NAME", "The node's name in the cluster; by default the host's", &options.name},
       profile_option(options.profile),
       {"--listen", "ADDRESS", "The IP:PORT to listen on; by default " + Config().listen, &options.listen},
       {"--advertise", "ADDRESS", "The HOST:PORT at which other nodes reach this one", &options.advertise},
       {"--dial-out-only", "", "Open no port: for a node behind NAT or a firewall", &options.dial_out_only},
       {"--monthly-mb", "N", "The link is metered: keep quiet, and within N MB a month", &options.monthly_mb},
       {"--site", "SITE", "The place that the node shares with its close neighbours", &options.site}});
  return arguments;
}

Result<> enrol(const EnrolOptions& options, std::string_view done, const EnrolStep& step) {
  GRIDFOLD_ASSIGN(const std::filesystem::path folder, choose_folder(options.data));
  GRIDFOLD_ASSIGN(const field::Profile profile, field::load_profile(options.profile));
  GRIDFOLD_ASSIGN(FolderLock lock, take_folder(folder));
  GRIDFOLD_ASSIGN(const bool placed, place_profile(folder / kConfigFile, text_for_link(profile, options.monthly_mb)));
  const Result<Config> enrolled = load_config(folder).and_then([&](const Config& present) {
    const Activity activity("asking the cluster");
    return step(folder, with_typed(present, options));
  });
  if (std::error_code ignored; placed && !enrolled) std::filesystem::remove(folder / kConfigFile, ignored);
  GRIDFOLD_ASSIGN(const Config config, enrolled);
  lock.keep_folder();
  const std::string reach =
      config.dial_out_only ? "it will only dial out" : "other nodes will reach it at " + config.advertise;
  tell(fmt::format("{} {}; {}\nstart its agent: {}", config.name, done, reach, start_command(folder)));
  return {};
}

}  // namespace gridfold::cli
