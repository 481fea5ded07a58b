// A COMTRADE record in its single-file form as a sheet: a row for each sample, and a column for each channel.
#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>
#include <utility>

#include "agent/columns/table.hpp"
#include "agent/ingest/byte_sources.hpp"
#include "agent/ingest/comtrade_config.hpp"
#include "agent/ingest/file_format.hpp"
#include "agent/ingest/names.hpp"
#include "agent/ingest/utf8.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

using Coding = ComtradeConfig::Coding;

constexpr std::size_t kMaxConfigBytes = 1U << 20;  // Several times what the most channels need.

// "cfg" or "dat_ascii" from a line like "--- file type: CFG ---", of which recorders drop the colon or a dash.
std::optional<std::string> section_of(std::string_view line) {
  constexpr std::string_view kMarker = "file_type_";
  const std::string words = line.starts_with("--") ? normal_name(line) : "";
  return words.starts_with(kMarker) ? std::optional(words.substr(kMarker.size())) : std::nullopt;
}

// Reads from the first byte up to the data, and gives the configuration.
Result<std::string> take_head(Input& input) {
  std::string config;
  std::string section;
  for (std::int64_t number = 1; !section.starts_with("dat"); ++number) {
    GRIDFOLD_ASSIGN(const std::optional<std::string_view> line, input.take_line(number));
    if (!line)
      return fail(Errc::bad_input, "the record has no data; name its .cfg file, with the .dat beside it, or its .cff");
    if (const std::optional<std::string> marked = section_of(without_byte_order_mark(*line))) {
      section = *marked;
    } else if (section == "cfg") {
      config.append(without_byte_order_mark(*line)) += '\n';
    }
    if (config.size() > kMaxConfigBytes)
      return fail(Errc::limit, "the configuration is longer than {} MiB", kMaxConfigBytes >> 20);
  }
  return config;
}

template <class Number>
Number take_little_endian(std::string_view& bytes) {
  static_assert(std::endian::native == std::endian::little);
  Number number;
  std::memcpy(&number, bytes.data(), sizeof number);
  bytes.remove_prefix(sizeof number);
  return number;
}

// The least integer marks a missing value.
template <class Number>
double take_binary_value(std::string_view& bytes) {
  const auto number = take_little_endian<Number>(bytes);
  return number == std::numeric_limits<Number>::min() ? NAN : static_cast<double>(number);
}

std::string to_15_digits(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), value, std::chars_format::general, 15).ptr};
}

class SampleRows final : public SheetRows {
 public:
  SampleRows(Input& input, ComtradeConfig config) : input_(input), config_(std::move(config)) { input_.rewind(); }

  Result<bool> next() override {
    if (line_ == 0) GRIDFOLD_TRY(take_head(input_));
    ++line_;
    values_.clear();
    GRIDFOLD_ASSIGN(const bool more, config_.coding == Coding::ascii ? take_ascii() : take_binary());
    if (more != (line_ <= config_.samples())) {
      return fail(Errc::bad_input,
                  "the configuration declares {} samples, but the data has {}; check that the record is whole",
                  format_count(static_cast<std::uint64_t>(config_.samples())),
                  more ? "more" : format_count(static_cast<std::uint64_t>(line_ - 1)));
    }
    if (more) GRIDFOLD_TRY(write_row());
    return more;
  }

 private:
  Result<bool> take_ascii() {
    std::vector<std::string_view> fields{""};
    while (fields.size() == 1 && fields[0].empty()) {
      GRIDFOLD_ASSIGN(const std::optional<std::string_view> line, input_.take_line(line_));
      if (!line) return false;
      fields = comtrade_fields(*line);
    }
    const std::size_t width = 2 + config_.analogs.size() + config_.digitals.size();
    if (fields.size() == width + 1 && fields.back().empty()) fields.pop_back();
    if (fields.size() != width)
      return refuse(fmt::format("has {} fields, but the configuration calls for {}", fields.size(), width));
    const double missing = config_.is_1991 ? 999'999 : 99'999;
    for (const std::string_view field : std::span(fields).subspan(1)) {
      const std::optional<double> number = field.empty() ? NAN : parse_number(field, DecimalMark::point);
      if (!number) return refuse(fmt::format("has {}, which is not a number", shown(field)));
      const std::size_t channel = values_.size();  // From 1. A range beyond the mark makes it a value like any other.
      const bool is_value =
          channel == 0 || (channel <= config_.analogs.size() && config_.analogs[channel - 1].largest > missing);
      values_.push_back(*number == missing && !is_value ? NAN : *number);
    }
    return true;
  }

  Result<bool> take_binary() {
    constexpr std::size_t kWordBits = 16;
    const std::size_t size = 8 + config_.analogs.size() * (config_.coding == Coding::binary16 ? 2 : 4) +
                             (config_.digitals.size() + kWordBits - 1) / kWordBits * 2;
    if (input_.text().size() < size) GRIDFOLD_TRY(input_.extend(line_));
    std::string_view bytes = input_.text();
    if (line_ > config_.samples()) return bytes.find_first_not_of(std::string_view("\r\n\x1A\0", 4)) != bytes.npos;
    if (bytes.size() < size) return false;
    input_.consume(size);
    bytes.remove_prefix(sizeof(std::uint32_t));  // The sample's number.
    const auto ticks = take_little_endian<std::uint32_t>(bytes);
    values_.push_back(ticks == std::numeric_limits<std::uint32_t>::max() ? NAN : static_cast<double>(ticks));
    while (values_.size() <= config_.analogs.size()) {
      values_.push_back(config_.coding == Coding::binary16   ? take_binary_value<std::int16_t>(bytes)
                        : config_.coding == Coding::binary32 ? take_binary_value<std::int32_t>(bytes)
                                                             : static_cast<double>(take_little_endian<float>(bytes)));
    }
    for (std::size_t bit = 0; bit < config_.digitals.size(); ++bit)
      values_.push_back((static_cast<unsigned char>(bytes[bit / 8]) >> (bit % 8)) & 1U);
    return true;
  }

  // A recorder that pauses between two runs of samples shows it only in their own stamps.
  double nanos_since_start() {
    if (line_ == 1) first_ticks_ = values_[0];
    const double stamped = (values_[0] - first_ticks_) * config_.nanos_per_tick;
    const bool starts_run = line_ > config_.rates[run_].last_sample;
    while (line_ > config_.rates[run_].last_sample) ++run_;
    if (config_.rates[run_].per_second == 0) return stamped;
    const double step = kNanosPerSecond / config_.rates[run_].per_second;
    if (starts_run) {
      run_start_ = stamped > elapsed_ + 2 * step ? stamped : elapsed_ + step;
      run_first_ = line_;
    }
    return run_start_ + static_cast<double>(line_ - run_first_) * step;
  }

  Result<> write_row() {
    constexpr double kLongestRecord = 100.0 * kNanosPerDay;  // A double holds the nanoseconds of so many days.
    const double before = std::exchange(elapsed_, nanos_since_start());
    if (!(elapsed_ >= 0 && elapsed_ < kLongestRecord) || (line_ > 1 && elapsed_ <= before))
      return refuse("has no time after that of the sample before it, and within 100 days of the first");

    texts_ = {config_.station, config_.device};
    for (std::size_t i = 0; i < config_.analogs.size(); ++i) {
      const ComtradeConfig::Analog& analog = config_.analogs[i];
      const double primary = (analog.gain * values_[1 + i] + analog.offset) * analog.ratio;
      texts_.push_back(std::isfinite(primary) ? to_15_digits(primary) : "");
    }
    for (const double state : std::span(values_).last(config_.digitals.size()))
      texts_.emplace_back(std::isnan(state) ? "" : state != 0 ? "true" : "false");
    const std::int64_t time = config_.start.local - config_.start.offset.value_or(0) + std::llround(elapsed_);
    append_timestamp(texts_.emplace_back(), time, Zone());
    if (!config_.start.offset) texts_.back().pop_back();  // The Z.

    row_.assign(texts_.begin(), texts_.end());
    cells_ = row_;
    for (const std::string_view cell : row_) bytes_read_ += cell.size() + 1;
    return {};
  }

  [[nodiscard]] Failure refuse(std::string_view why) const { return fail(Errc::bad_input, "sample {} {}", line_, why); }

  Input& input_;
  const ComtradeConfig config_;
  std::vector<double> values_;  // The sample's own stamp, then each channel. NaN for a missing one.
  std::vector<std::string> texts_;
  std::vector<std::string_view> row_;
  double first_ticks_ = 0;
  double elapsed_ = 0;
  std::size_t run_ = 0;
  std::int64_t run_first_ = 1;
  double run_start_ = 0;
};

// A unit is part of the name, so that a record in kV does not land in a column of V.
std::vector<std::string> header_of(const ComtradeConfig& config) {
  std::vector<std::string> header{"station", "device"};
  for (const ComtradeConfig::Analog& analog : config.analogs) header.push_back(analog.name + " " + analog.unit);
  header.insert(header.end(), config.digitals.begin(), config.digitals.end());
  std::map<std::string, int> uses{{"", 1}, {std::string(kTimeColumn), 1}, {std::string(kNodeColumn), 1}};
  for (const std::string& name : header) ++uses[normal_name(name)];
  for (std::size_t column = 2; column < header.size(); ++column) {
    if (uses[normal_name(header[column])] == 1) continue;
    const std::size_t channel = column - 1;
    header[column] += channel <= config.analogs.size() ? fmt::format(" a{}", channel)
                                                       : fmt::format(" d{}", channel - config.analogs.size());
  }
  header.emplace_back("sample time");
  return header;
}

Result<Sheet> read_comtrade(Input& input, const ImportOptions& options) {
  GRIDFOLD_ASSIGN(std::string text, take_head(input));
  if (!options.encoding.empty()) {
    GRIDFOLD_ASSIGN(text, read_up_to(recoded(source_of(text), options.encoding), std::string::npos));
  }
  GRIDFOLD_ASSIGN(const ComtradeConfig config, parse_comtrade_config(text));
  Sheet sheet{.open = [config](Input& from) { return std::make_unique<SampleRows>(from, config); },
              .header = header_of(config),
              .types = {Type::text, Type::text},
              .key = std::vector<std::size_t>{0, 1},
              .ends_with_time = true};
  sheet.types.insert(sheet.types.end(), config.analogs.size(), Type::real);
  sheet.types.insert(sheet.types.end(), config.digitals.size(), Type::boolean);
  sheet.types.emplace_back(Type::text);
  if (config.is_1991)
    sheet.notes.emplace_back("A record of 1991 does not say whether its values are primary or secondary.");
  return with_names(std::move(sheet), input, options);
}

bool starts_with_config(std::string_view start) { return section_of(start.substr(0, start.find('\n'))) == "cfg"; }

}  // namespace

const FileFormat kComtradeFile{"comtrade", starts_with_config, read_comtrade};

}  // namespace gridfold
