// The source `modbus`: polls devices that share one register map, over TCP or a serial line. It never writes to them.
#include <modbus/modbus.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <filesystem>
#include <map>
#include <tuple>

#include "agent/ingest/registers.hpp"
#include "agent/node/sources/intake.hpp"
#include "agent/node/sources/modbus_link.hpp"
#include "agent/node/sources/source_kind.hpp"

namespace gridfold {
namespace {

constexpr int kTimeoutsBetweenRetries = 20;  // So a silent unit takes a twentieth of a bus that it shares.

struct ModbusSettings : ModbusLine {
  std::vector<double> units;
  Duration every{};
  std::vector<RegisterBlock> blocks;
};

// Sources with different maps may share a serial line, and then take turns.
std::mutex& mutex_of_line(const std::string& path) {
  std::error_code absent;
  const std::string device = std::filesystem::canonical(path, absent);  // It may have several names.
  static std::mutex guard;
  static std::map<std::string, std::mutex> lines;
  const std::scoped_lock lock(guard);
  return lines[device];
}

class ModbusPoller {
 public:
  ModbusPoller(const ModbusSettings& settings, SourceContext& source)
      : settings_(settings), source_(source), intake_(source, Intake::Sender::streams) {
    for (const double unit : settings.units) units_.push_back({static_cast<int>(unit)});
    point_.table = source.settings.table_or_name();
  }

  Result<> run() {
    for (Instant due = std::chrono::steady_clock::now(); source_.sleep_until(due);) {
      poll_units();
      intake_.send();
      // A round that ran late leaves a gap, and not a burst.
      due += ((std::chrono::steady_clock::now() - due) / settings_.every + 1) * settings_.every;
    }
    return {};
  }

 private:
  struct Unit {
    int id;
    std::string fault;
    Instant retry{};
  };

  // Those that answer go first, and a silent one is seldom asked.
  void poll_units() {
    std::ranges::stable_partition(units_, [](const Unit& unit) { return unit.fault.empty(); });
    for (Unit& unit : units_) {
      if (source_.is_stopped() || std::chrono::steady_clock::now() < unit.retry) continue;
      const Instant start = std::chrono::steady_clock::now();
      const Result<> polled = poll(unit.id);
      unit.fault = polled ? "" : polled.error().message;
      const Instant end = std::chrono::steady_clock::now();
      if (!polled && units_.size() > 1)
        unit.retry = end + kTimeoutsBetweenRetries * std::min(end - start, settings_.timeout);
    }
    const auto faulty = std::ranges::find_if(units_, [](const Unit& unit) { return !unit.fault.empty(); });
    source_.set_fault(faulty == units_.end() ? "" : faulty->fault);
  }

  Result<> poll(int unit) {
    std::unique_lock<std::mutex> turn;
    if (!settings_.serial.empty()) turn = std::unique_lock(mutex_of_line(settings_.serial));
    const bool is_reused = link_.get() != nullptr;
    Result<> polled = (is_reused ? Result<>() : link_.open(settings_)).and_then([&] { return read_unit(unit); });
    // Many devices close a connection that has been idle since the last round.
    if (!polled && is_reused && was_closed_) polled = link_.open(settings_).and_then([&] { return read_unit(unit); });
    if (!polled || turn) link_.close();  // A late answer must not be taken for the next one.
    return polled;
  }

  Result<> read_unit(int unit) {
    point_.clear();
    point_.add_tag("device", source_.settings.name);
    point_.add_tag("unit", std::to_string(unit));
    modbus_set_slave(link_.get(), unit);
    bool has_values = false;
    for (const RegisterBlock& block : settings_.blocks) {
      if (read_block(block) == block.count) {
        add_registers(block, words_, point_);
        has_values = true;
      } else if (errno >= EMBXILFUN && errno <= EMBXMEMPAR) {
        source_.count_rejects(fmt::format("unit {} refuses to read {}: {}{}", unit, block.registers[0].name,
                                          modbus_strerror(errno),
                                          errno == EMBXILADD ? "; addresses count from 0" : ""));
      } else {
        was_closed_ = errno == ECONNRESET || errno == EPIPE;
        return fail(Errc::io, "unit {} does not answer: {}", unit, modbus_strerror(errno));
      }
    }
    if (has_values) std::ignore = intake_.add(point_);
    return {};
  }

  int read_block(const RegisterBlock& block) {
    if (block.area == RegisterArea::holding || block.area == RegisterArea::input) {
      const auto read = block.area == RegisterArea::holding ? modbus_read_registers : modbus_read_input_registers;
      return read(link_.get(), block.address, block.count, words_.data());
    }
    std::array<std::uint8_t, MODBUS_MAX_READ_REGISTERS> bits{};
    const int count = (block.area == RegisterArea::coil ? modbus_read_bits : modbus_read_input_bits)(
        link_.get(), block.address, block.count, bits.data());
    std::ranges::copy(bits, words_.begin());
    return count;
  }

  const ModbusSettings& settings_;
  SourceContext& source_;
  Intake intake_;
  std::vector<Unit> units_;
  ModbusLink link_;
  bool was_closed_ = false;  // The cause of the last failed read.
  Datapoint point_;
  std::array<std::uint16_t, MODBUS_MAX_READ_REGISTERS> words_{};
};

bool reads_low_word_first(const TomlReader& toml, bool usual) {
  return toml.has("word_order") ? read_choice(toml, "word_order", {"high_first", "low_first"}) == 1 : usual;
}

MappedRegister read_register(const std::string& name, const TomlReader& toml, bool low_word_first) {
  MappedRegister mapped{.name = name, .low_word_first = reads_low_word_first(toml, low_word_first)};
  std::vector<std::string> types;
  for (const RegisterType& type : kRegisterTypes) types.emplace_back(type.name);
  mapped.type = kRegisterTypes[read_choice(toml, "type", types)];
  mapped.scale = toml.number("scale", -1e12, 1e12).value_or(1);
  mapped.missing = toml.number("missing", -1e39, 1e39);
  constexpr std::array<std::string_view, 4> kAreas{"holding", "input", "coil", "discrete"};
  int areas = 0;
  for (std::size_t area = 0; area < kAreas.size(); ++area) {
    const std::optional<std::int64_t> address = toml.integer(kAreas[area], 0, 65'536 - mapped.type.words);
    if (!address) continue;
    ++areas;
    mapped.area = static_cast<RegisterArea>(area);
    mapped.address = static_cast<std::uint16_t>(*address);
  }
  if (areas != 1)
    toml.refuse("holding", fmt::format("or else input, coil or discrete must give the one address of {}", name));
  return mapped;
}

SourceBody configure_modbus(const TomlReader& toml, const SourceSettings& /*common*/) {
  ModbusSettings settings{{.serial = toml.text("serial").value_or("")}};
  if (settings.serial.empty()) {
    settings.address = read_address(toml, "address");
  } else {
    settings.baud = static_cast<int>(toml.integer("baud", 300, 1'000'000).value_or(9600));
    settings.parity = "NEO"[read_choice(toml, "parity", {"none", "even", "odd"})];
    settings.stop_bits = static_cast<int>(toml.integer("stop_bits", 1, 2).value_or(1));
  }
  settings.units = toml.numbers("units", 0, 255);
  if (settings.units.empty()) settings.units = {1};
  const auto is_unit = [&](double unit) {
    return unit == std::floor(unit) &&
           (settings.serial.empty() ? unit <= 247 || unit == 255 : unit >= 1 && unit <= 247);
  };
  if (!std::ranges::all_of(settings.units, is_unit))
    toml.refuse("units", "must be whole numbers from 1 to 247, or over TCP also 0 or 255");
  settings.every = from_seconds(toml.number("every_s", 0.05, 86'400).value_or(10));
  settings.timeout = from_seconds(toml.number("timeout_s", 0.01, 30).value_or(1));

  const bool low_word_first = reads_low_word_first(toml, false);
  const TomlReader map = toml.table("registers");
  std::vector<MappedRegister> registers;
  for (const std::string& name : map.keys()) registers.push_back(read_register(name, map.table(name), low_word_first));
  if (registers.empty())
    toml.refuse("registers", R"(is needed, with lines such as registers.volts = { input = 0, type = "f32" })");
  settings.blocks = blocks_of(std::move(registers));
  return [settings](SourceContext& source) { return ModbusPoller(settings, source).run(); };
}

}  // namespace

const SourceKind kModbusSource{"modbus", configure_modbus};

}  // namespace gridfold
