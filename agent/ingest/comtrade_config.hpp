// Parses the configuration of a COMTRADE record: IEEE C37.111 of 1991, 1999 or 2013.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/columns/calendar.hpp"

namespace gridfold {

struct ComtradeConfig {
  struct Analog {
    std::string name;
    std::string unit;
    double gain = 1;  // A primary value is (gain * sample + offset) * ratio.
    double offset = 0;
    double ratio = 1;
    double largest = 0;  // Of its samples, as declared.
  };
  struct Rate {
    double per_second;  // 0 where the samples' own stamps give the times.
    std::int64_t last_sample;
  };
  enum class Coding : std::uint8_t { ascii, binary16, binary32, float32 };

  std::string station;
  std::string device;
  bool is_1991 = false;
  std::vector<Analog> analogs;
  std::vector<std::string> digitals;
  std::vector<Rate> rates;  // At least one.
  Stamp start;              // Of the first sample.
  Coding coding = Coding::ascii;
  double nanos_per_tick = 1000;  // Of a sample's own stamp.

  [[nodiscard]] std::int64_t samples() const { return rates.back().last_sample; }
};

// `text` is UTF-8. Errors name its line.
[[nodiscard]] Result<ComtradeConfig> parse_comtrade_config(std::string_view text);

// The fields of a line of the configuration or of ASCII data, without their padding.
[[nodiscard]] std::vector<std::string_view> comtrade_fields(std::string_view line);

}  // namespace gridfold
