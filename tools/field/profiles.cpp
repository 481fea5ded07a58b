#include "tools/field/profiles.hpp"

#include "agent/ingest/input.hpp"
#include "agent/node/files.hpp"
#include "agent/node/toml_reader.hpp"
#include "schema/letter_case.hpp"
#include "schema/text.hpp"

namespace gridfold::field {
namespace {

struct BuiltInProfile {
  std::string_view name;
  std::string_view text;
};

constexpr BuiltInProfile kBuiltInProfiles[] = {
#include "profiles.inc"
};

Result<std::string> profile_text(const std::string& choice, const std::filesystem::path& folder) {
  if (choice.empty()) return "";
  for (const BuiltInProfile& profile : kBuiltInProfiles) {
    if (profile.name == lower_case(choice)) return std::string(profile.text);
  }
  std::error_code ignored;
  if (choice.find_first_of("/.") == std::string::npos && !std::filesystem::exists(folder / choice, ignored)) {
    return fail(Errc::usage, "there is no profile {}; {}", choice, suggest(choice, profile_names(), "profiles"));
  }
  GRIDFOLD_ASSIGN(const std::string text, read_small_file(folder / choice));
  return std::string(without_byte_order_mark(text));
}

}  // namespace

std::vector<std::string> profile_names() {
  std::vector<std::string> names;
  for (const BuiltInProfile& profile : kBuiltInProfiles) names.emplace_back(profile.name);
  return names;
}

Result<Profile> load_profile(const std::string& choice, const std::filesystem::path& folder) {
  GRIDFOLD_ASSIGN(std::string text, profile_text(choice, folder));
  GRIDFOLD_ASSIGN(Config config, parse_config(choice, text));
  return Profile{std::move(text), std::move(config)};
}

std::vector<std::string> files_named_in(const Config& config) {
  std::vector<std::string> files{config.api.certificate, config.api.key};
  if (const Result<TomlReader> top = TomlReader::parse("", config.sources.toml)) {
    for (const SourceSettings& source : config.sources.all) {
      const TomlReader table = top->table("source").table(source.name);
      for (const std::string& key : table.keys()) {
        if (key.ends_with("_file")) files.push_back(table.text(key).value_or(""));
      }
    }
  }
  std::erase(files, "");
  return files;
}

}  // namespace gridfold::field
