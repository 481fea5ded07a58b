#include "agent/node/config.hpp"

#include <array>

#include "agent/node/addresses.hpp"
#include "agent/node/files.hpp"
#include "agent/node/queue_config.hpp"
#include "agent/node/toml_edit.hpp"
#include "agent/node/toml_reader.hpp"

namespace gridfold {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMinMemoryMb = 16;           // Room for a few splits and messages of the largest size.
constexpr std::int64_t kMaxMemoryMb = 1'000'000;    // More is probably a count of bytes.
constexpr std::int64_t kMinDiskMb = 16;             // Room for a few splits of the largest size.
constexpr std::int64_t kMaxDiskMb = 100'000'000;    // More is probably a count of bytes.
constexpr std::int64_t kMaxMonthlyMb = 10'000'000;  // Likewise.
constexpr std::int64_t kMaxRunSeconds = 604'800;    // A week.
constexpr std::int64_t kShortestMonthDays = 28;

struct TextSetting {
  std::string_view key;
  bool of_network;
  bool may_be_empty;
  std::string Config::* field;
  std::optional<std::string> (*check)(std::string_view);

  [[nodiscard]] std::optional<std::string> problem(const Config& config) const {
    return may_be_empty && (config.*field).empty() ? std::nullopt : check(config.*field);
  }
};

constexpr std::array kTextSettings{
    TextSetting{"name", false, false, &Config::name, name_problem},
    TextSetting{"site", false, true, &Config::site, name_problem},
    TextSetting{"listen", true, false, &Config::listen, listen_problem},
    TextSetting{"advertise", true, true, &Config::advertise, advertise_problem},
    TextSetting{"dial_from", true, true, &Config::dial_from, ip_problem},
};

void read_limits(const TomlReader& limits, Config& config) {
  config.threads = static_cast<std::uint32_t>(limits.integer("threads", 0, kMaxThreads).value_or(config.threads));
  config.cpu_share = limits.number("cpu_share", kMinCpuShare, kMaxThreads);
  if (const auto memory = limits.integer("memory_mb", kMinMemoryMb, kMaxMemoryMb)) {
    config.memory_mb = static_cast<std::uint64_t>(*memory);
  }
  if (const auto disk = limits.integer("disk_mb", kMinDiskMb, kMaxDiskMb))
    config.disk_mb = static_cast<std::uint64_t>(*disk);
  if (const auto kept = limits.integer("copies_mb", 0, kMaxDiskMb))
    config.copies_mb = static_cast<std::uint64_t>(*kept);
  if (const auto results = limits.integer("results_mb", 1, kMaxDiskMb)) {
    config.results_mb = static_cast<std::uint64_t>(*results);
  }
  if (const auto sent = limits.integer("copy_mb_per_day", 1, kMaxDiskMb)) {
    config.copy_mb_per_day = static_cast<std::uint64_t>(*sent);
  }
}

void read_link(const TomlReader& network, Config& config) {
  config.dial_out_only = network.flag("dial_out_only").value_or(false);
  config.monthly_mb =
      static_cast<std::uint32_t>(network.integer("monthly_mb", kMinMonthlyMb, kMaxMonthlyMb).value_or(0));
  config.month_starts_on =
      static_cast<std::uint32_t>(network.integer("month_starts_on", 1, kShortestMonthDays).value_or(1));
}

void read_programs(const TomlReader& table, ProgramSettings& programs) {
  programs.accept_shipped = table.flag("accept_shipped").value_or(false);
  programs.max_run_s =
      static_cast<std::uint32_t>(table.integer("max_run_s", 1, kMaxRunSeconds).value_or(programs.max_run_s));
  programs.output_mb =
      static_cast<std::uint32_t>(table.integer("output_mb", 1, kMaxDiskMb).value_or(programs.output_mb));
}

std::string programs_section(const ProgramSettings& programs) {
  if (programs == ProgramSettings()) return "";
  return fmt::format("\n[programs]\naccept_shipped = {}\nmax_run_s = {}\noutput_mb = {}\n", programs.accept_shipped,
                     programs.max_run_s, programs.output_mb);
}

std::string link_lines(const Config& config) {
  return (config.dial_out_only ? "dial_out_only = true\n" : "") +
         (config.monthly_mb == 0
              ? ""
              : fmt::format("monthly_mb = {}\nmonth_starts_on = {}\n", config.monthly_mb, config.month_starts_on));
}

std::string text_lines(const Config& config, bool of_network) {
  std::string lines;
  for (const TextSetting& setting : kTextSettings) {
    if (setting.of_network != of_network || (config.*setting.field).empty()) continue;
    lines += fmt::format("{} = {}\n", setting.key, toml_quoted(config.*setting.field));
  }
  return lines;
}

std::string to_toml(const Config& config) {
  return fmt::format(
      "# This node's settings, read when its agent starts.\n{}\n[network]\n{}\n[limits]\n"
      "threads = {}  # 0 is one for each core.\nmemory_mb = {}\ncopies_mb = {}\ncopy_mb_per_day = {}\n"
      "results_mb = {}\n{}{}{}",
      text_lines(config, false), text_lines(config, true) + link_lines(config) + programs_section(config.programs),
      config.threads, config.memory_mb, config.copies_mb, config.copy_mb_per_day, config.results_mb,
      config.cpu_share ? fmt::format("cpu_share = {}\n", *config.cpu_share) : "",
      config.disk_mb ? fmt::format("disk_mb = {}\n", *config.disk_mb) : "",
      api_settings_toml(config.api) + queue_settings_toml(config.queues) +
          table_settings_toml(config.tables, config.copies) + config.sources.toml);
}

Result<Config> read_config(const TomlReader& top) {
  Config config{.name = host_name()};
  const TomlReader network = top.table("network");
  for (const TextSetting& setting : kTextSettings) {
    const TomlReader& table = setting.of_network ? network : top;
    config.*setting.field = table.text(setting.key).value_or(config.*setting.field);
    if (const auto problem = setting.problem(config)) table.refuse(setting.key, *problem);
  }
  read_link(network, config);
  read_limits(top.table("limits"), config);
  config.queues = read_queue_settings(top.table("queues"));
  read_programs(top.table("programs"), config.programs);
  config.copies = read_copies(top.table("all_tables"), config.copies);
  config.tables = read_table_settings(top.table("table"), config.copies, config.disk_mb.has_value());
  config.sources = read_sources(top);
  config.api = read_api_settings(top.table("api"));
  GRIDFOLD_TRY(top.finish());
  return config;
}

// The name is always written, since the host's may change.
Result<std::string> with_enrolment(std::string text, const Config& config) {
  GRIDFOLD_ASSIGN(const TomlReader top, TomlReader::parse("", text));
  GRIDFOLD_ASSIGN(Config former, read_config(top));
  if (!top.has("name")) former.name.clear();
  for (const TextSetting& setting : kTextSettings) {
    if (former.*setting.field == config.*setting.field) continue;
    set_toml_key(text, setting.of_network ? "network" : "", setting.key, toml_quoted(config.*setting.field));
  }
  if (config.dial_out_only && !former.dial_out_only) set_toml_key(text, "network", "dial_out_only", "true");
  if (config.monthly_mb != former.monthly_mb)
    set_toml_key(text, "network", "monthly_mb", std::to_string(config.monthly_mb));
  return text;
}

}  // namespace

Result<Config> load_config(const fs::path& folder) {
  std::error_code error;
  if (fs::status(folder / kConfigFile, error).type() == fs::file_type::not_found) return Config{.name = host_name()};
  return TomlReader::open(folder / kConfigFile).and_then(read_config);
}

Result<Config> parse_config(const std::string& file, std::string_view text) {
  return TomlReader::parse(file, text).and_then(read_config);
}

std::string config_text(const Config& config, std::string_view former) {
  const std::string edited = former.empty() ? "" : with_enrolment(std::string(former), config).value_or("");
  const Result<Config> said = parse_config("", edited);
  return !edited.empty() && said && *said == config ? edited : to_toml(config);
}

Result<> check_config(const Config& config) {
  if (config.monthly_mb != 0 && (config.monthly_mb < kMinMonthlyMb || config.monthly_mb > kMaxMonthlyMb)) {
    return fail(Errc::usage, "--monthly-mb must be from {} to {}; it is {}", kMinMonthlyMb, kMaxMonthlyMb,
                config.monthly_mb);
  }
  for (const TextSetting& setting : kTextSettings) {
    if (const auto problem = setting.problem(config)) {
      return fail(Errc::usage, "{} {}; it is {}", setting.key, *problem, toml_quoted(config.*setting.field));
    }
  }
  return {};
}

Result<> save_config(const fs::path& folder, const Config& config) {
  const fs::path file = folder / kConfigFile;
  const std::string former = read_small_file(file).value_or("");
  const std::string text = config_text(config, former);
  if (text == former) return {};
  std::error_code absent;
  const fs::perms permissions = fs::status(file, absent).permissions();  // It may hold passwords.
  return replace_file(file, text, absent ? kWorldReadable : permissions);
}

}  // namespace gridfold
