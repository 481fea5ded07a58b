#include "tools/lab/layout.hpp"

#include <limits>
#include <random>

#include "agent/node/files.hpp"
#include "agent/node/toml_reader.hpp"
#include "schema/text.hpp"
#include "tools/lab/scenario_file.hpp"
#include "tools/lab/scenario_text.hpp"

namespace gridfold::lab {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kScenarioFile = "scenario.toml";
constexpr std::string_view kAddressesFile = "addresses.toml";

// Below the ports that Linux gives to outgoing connections.
constexpr std::uint32_t kFirstPort = 20'000;
constexpr std::uint32_t kPortPairs = 5'000;

}  // namespace

Addresses Addresses::random() { return Addresses(std::random_device()()); }

std::string Addresses::host(std::size_t node) const {
  return fmt::format("127.{}.{}.{}", 1 + (number_ >> 24) % 254, (number_ >> 16) % 256, node + 1);
}

std::uint16_t Addresses::agent_port() const {
  return static_cast<std::uint16_t>(kFirstPort + number_ % kPortPairs * 2);
}
std::uint16_t Addresses::shaper_port() const { return static_cast<std::uint16_t>(agent_port() + 1); }

fs::path own_folder(const fs::path& folder) { return folder / ".lab"; }

Result<Layout> Layout::load(const fs::path& folder) {
  std::error_code error;
  if (!fs::is_directory(own_folder(folder), error)) {
    return fail(Errc::bad_input, "{0} holds no lab; make one with `gridfold lab up {0} --nodes 3`", folder.string());
  }
  GRIDFOLD_ASSIGN(Scenario scenario, read_scenario(own_folder(folder) / kScenarioFile));
  GRIDFOLD_ASSIGN(const TomlReader file, TomlReader::open(own_folder(folder) / kAddressesFile));
  const auto number = file.integer("number", 0, std::numeric_limits<std::uint32_t>::max()).value_or(0);
  GRIDFOLD_TRY(file.finish());
  return Layout{fs::absolute(folder), std::move(scenario), Addresses(static_cast<std::uint32_t>(number))};
}

Result<> Layout::save() const {
  std::error_code error;
  fs::create_directory(own_folder(folder), error);
  if (error) return fail(Errc::io, "cannot create {}: {}", own_folder(folder).string(), error.message());
  GRIDFOLD_TRY(replace_file(own_folder(folder) / kScenarioFile, to_toml(scenario), kWorldReadable));
  return replace_file(own_folder(folder) / kAddressesFile, fmt::format("number = {}\n", addresses.number()),
                      kWorldReadable);
}

Result<std::size_t> Layout::find_node(std::string_view name) const {
  if (const auto node = scenario.find(name)) return *node;
  return fail(Errc::bad_input, "the lab has no node {}; {}", name, suggest(name, scenario.names(), "nodes"));
}

}  // namespace gridfold::lab
