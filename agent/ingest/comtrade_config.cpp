#include "agent/ingest/comtrade_config.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "agent/columns/stamp_scanner.hpp"
#include "agent/ingest/numbers.hpp"
#include "agent/ingest/stamps.hpp"
#include "agent/ingest/utf8.hpp"
#include "schema/letter_case.hpp"
#include "schema/limits.hpp"

namespace gridfold {
namespace {

constexpr std::int64_t kMaxRates = 999;              // As the standard has it,
constexpr std::int64_t kMaxSamples = 9'999'999'999;  // and this too.

// "-5h30" or "+1", as nanoseconds ahead of UTC.
std::optional<std::int64_t> time_code(std::string_view text) {
  StampScanner scanner(text);
  const bool behind = !scanner.skip('+') && scanner.skip('-');
  const int hours = scanner.digits(1, 2);
  const int minutes = scanner.skip('h') || scanner.skip('H') ? scanner.digits(0, 2) : 0;
  if (hours < 0 || hours > 23 || minutes > 59 || !scanner.at_end()) return std::nullopt;
  return kNanosPerSecond * (hours * 60 + minutes) * (behind ? -60 : 60);
}

// Reads on after a fault, which is kept, so that each line of the format is one line here.
class ConfigParser {
 public:
  explicit ConfigParser(std::string_view text) : rest_(text) {}

  Result<ComtradeConfig> parse() {
    next_line(2, "the station and the device");
    config_.station = fields_[0];
    config_.device = fields_[1];
    config_.is_1991 = fields_.size() < 3 || fields_[2].empty() || fields_[2] == "1991";
    read_channels();
    next_line(1, "the line frequency");
    read_rates();
    read_start();
    next_line(2, "the time of the trigger");
    read_coding();
    read_clock();
    if (!outcome_) return Failure(outcome_.error());
    return std::move(config_);
  }

 private:
  void read_channels() {
    next_line(3, "the numbers of channels");
    const auto count = [this](std::size_t field) {
      fields_[field] = fields_[field].substr(0, fields_[field].find_first_of("AaDd"));
      return whole(field, kMaxColumns, "a number of channels");
    };
    const std::int64_t analogs = count(1);
    const std::int64_t digitals = count(2);
    if (count(0) != analogs + digitals) refuse("the analog and digital channels do not add up to the total");
    for (std::int64_t channel = 0; channel < analogs; ++channel) read_analog();
    for (std::int64_t channel = 0; channel < digitals; ++channel) {
      next_line(3, "a digital channel");
      config_.digitals.emplace_back(fields_[1]);
    }
  }

  void read_analog() {
    next_line(10, "an analog channel");
    ComtradeConfig::Analog analog{std::string(fields_[1]), std::string(fields_[4]), number(5), number(6)};
    if (fields_.size() > 12 && lower_case(fields_[12]) == "s") {
      analog.ratio = number(10) / number(11);
      if (!std::isnormal(analog.ratio)) refuse("the channel has secondary values, but no ratio to the primary ones");
    }
    analog.largest = parse_number(fields_[9], DecimalMark::point).value_or(0);
    config_.analogs.push_back(std::move(analog));
  }

  void read_rates() {
    next_line(1, "the number of sample rates");
    const std::int64_t count = whole(0, kMaxRates, "a number of sample rates");
    for (std::int64_t last = 0; std::ssize(config_.rates) < std::max<std::int64_t>(count, 1);
         last = config_.samples()) {
      next_line(2, "a sample rate");
      config_.rates.push_back({count == 0 ? 0 : number(0), whole(1, kMaxSamples, "a number of samples")});
      if (config_.rates.back().per_second < 0 || config_.samples() < last) refuse("the samples would run backwards");
    }
  }

  void read_start() {
    next_line(2, "the time of the first sample");
    const DateOrder order = config_.is_1991 ? DateOrder::month_first : DateOrder::day_first;
    const std::optional<CellStamp> start = parse_stamp(fmt::format("{} {}", fields_[0], fields_[1]), order);
    if (!start)
      return refuse(
          fmt::format("this is not a time like {},18:30:00.000000", config_.is_1991 ? "01/31/24" : "31/01/2024"));
    config_.start = start->stamp;
    constexpr std::size_t kMicroDigits = 6;
    const std::size_t point = fields_[1].find('.');
    if (point != std::string_view::npos && fields_[1].size() - point - 1 > kMicroDigits) config_.nanos_per_tick = 1;
  }

  void read_coding() {
    next_line(1, "the type of the data");
    constexpr std::array<std::string_view, 4> kCodings{"ascii", "binary", "binary32", "float32"};
    const auto* coding = std::ranges::find(kCodings, lower_case(fields_[0]));
    if (coding == kCodings.end()) return refuse("the type of the data is not ASCII, BINARY, BINARY32 or FLOAT32");
    config_.coding = static_cast<ComtradeConfig::Coding>(coding - kCodings.begin());
  }

  // Later revisions added these lines, and recorders leave them out.
  void read_clock() {
    next_line(0, "");
    if (!fields_[0].empty()) config_.nanos_per_tick *= number(0);
    next_line(0, "");
    config_.start.offset = time_code(fields_[0]);
    if (!config_.start.offset && !fields_[0].empty() && lower_case(fields_[0]) != "x")
      refuse("this is not a time code like -5h30");
  }

  // Leaves at least `count` fields, and one.
  void next_line(std::size_t count, std::string_view what) {
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(rest_.size(), line.size() + 1));
    ++line_;
    fields_ = comtrade_fields(line);
    if (!is_utf8(line)) refuse(fmt::format("{} {}", shown(line), kSaveAsUtf8));
    if (fields_.size() < count) refuse(fmt::format("expected {}, in {} fields, not {}", what, count, shown(line)));
    fields_.resize(std::max(fields_.size(), count));
  }

  double number(std::size_t field) {
    const std::optional<double> value = parse_number(fields_[field], DecimalMark::point);
    if (!value) refuse(fmt::format("{} is not a number", shown(fields_[field])));
    return value.value_or(0);
  }

  std::int64_t whole(std::size_t field, std::int64_t most, std::string_view what) {
    const double value = number(field);
    if (value >= 0 && value <= static_cast<double>(most) && value == std::floor(value)) return std::llround(value);
    refuse(fmt::format("{} is not {} up to {}", shown(fields_[field]), what, most));
    return 0;
  }

  void refuse(std::string_view why) {
    if (outcome_) outcome_ = fail(Errc::bad_input, "line {} of the configuration: {}", line_, why);
  }

  std::string_view rest_;
  std::int64_t line_ = 0;
  std::vector<std::string_view> fields_;
  ComtradeConfig config_;
  Result<> outcome_;
};

}  // namespace

Result<ComtradeConfig> parse_comtrade_config(std::string_view text) { return ConfigParser(text).parse(); }

std::vector<std::string_view> comtrade_fields(std::string_view line) {
  constexpr std::string_view kPadding = " \t\r\x1A";  // DOS ended files with the last.
  std::vector<std::string_view> fields;
  fields.reserve(static_cast<std::size_t>(std::ranges::count(line, ',')) + 1);
  for (std::size_t at = 0; at <= line.size();) {
    std::string_view field = line.substr(at, line.find(',', at) - at);
    at += field.size() + 1;
    field.remove_prefix(std::min(field.size(), field.find_first_not_of(kPadding)));
    fields.push_back(field.substr(0, field.find_last_not_of(kPadding) + 1));
  }
  return fields;
}

}  // namespace gridfold
