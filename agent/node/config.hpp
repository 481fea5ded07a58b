// A node's settings: gridfold.toml in its folder.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "agent/node/api_settings.hpp"
#include "agent/node/sources/source_settings.hpp"
#include "agent/node/table_settings.hpp"
#include "agent/programs/settings.hpp"
#include "coordinator/queueing/queue_settings.hpp"
#include "schema/result.hpp"

namespace gridfold {

inline constexpr std::string_view kConfigFile = "gridfold.toml";

inline constexpr std::int64_t kMaxThreads = 1024;   // Beyond any gateway, so more is a slip.
inline constexpr double kMinCpuShare = 0.001;       // With less, no task would end in useful time.
inline constexpr std::uint32_t kMinMonthlyMb = 50;  // Heartbeats alone take most of this.

struct Config {
  std::string name;  // The host's name unless set.
  std::string site;  // Nodes of one site count as one rack for the `hadoop` policy.

  // [network]
  std::string listen = "0.0.0.0:7421";
  std::string advertise;         // HOST:PORT at which peers reach this node; see `advertised_address`.
  std::string dial_from;         // The local IP address that connections leave from.
  bool dial_out_only = false;    // It opens no port, and is reached through the connections that it makes.
  std::uint32_t monthly_mb = 0;  // The cap on a metered link; 0 where it is not metered.
  std::uint32_t month_starts_on = 1;

  // [limits]
  std::uint32_t threads = 0;        // Tasks at once; 0 is one for each core.
  std::optional<double> cpu_share;  // The cap on task CPU, in cores.
  std::uint64_t memory_mb = 64;
  std::optional<std::uint64_t> disk_mb;  // The quota of the node's own tables.
  std::uint64_t copies_mb = 1000;        // The most that it keeps for other nodes.
  std::uint64_t copy_mb_per_day = 500;   // The most that it sends to its keepers.
  std::uint64_t results_mb = 100;        // The most that it keeps of detached jobs' results.

  QueueSettings queues;      // [queues]
  ProgramSettings programs;  // [programs]
  TableSettingsMap tables;   // [table.NAME]
  SourceList sources;        // [source.NAME]
  ApiSettings api;           // [api]
  std::uint32_t copies = 1;  // [all_tables]: of each table whose own heading does not say.

  // The defaults for a table without a heading.
  [[nodiscard]] TableSettings table(std::string_view table_name) const {
    const auto found = tables.find(table_name);
    return found == tables.end() ? TableSettings{.copies = copies} : found->second;
  }

  bool operator==(const Config&) const = default;
};

// The defaults where the folder has no file. An error names the file, the line, the key and the cure.
[[nodiscard]] Result<Config> load_config(const std::filesystem::path& folder);
[[nodiscard]] Result<Config> parse_config(const std::string& file, std::string_view text);

// For settings that came from options, not from a file. Fails with Errc::usage.
[[nodiscard]] Result<> check_config(const Config& config);

// A file that says `config`. Where `former` differs only in what `init` and `join` set, it keeps its comments.
[[nodiscard]] std::string config_text(const Config& config, std::string_view former);

// Writes the folder's file as above, unless that already says the same.
[[nodiscard]] Result<> save_config(const std::filesystem::path& folder, const Config& config);

}  // namespace gridfold
