// The contents of IEEE C37.118 frames, of 2005 and 2011: configuration 2, and the data that it describes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "agent/ingest/datapoint.hpp"
#include "schema/result.hpp"

namespace gridfold {

// Takes big-endian numbers off the front of some bytes. Past their end they are 0.
class NetworkBytes {
 public:
  explicit NetworkBytes(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool overran() const { return overran_; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  std::string_view text(std::size_t size) {
    overran_ = overran_ || size > rest_.size();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::uint32_t u32(std::size_t size = 4) {
    std::uint32_t number = 0;
    for (const char byte : text(size)) number = number << 8 | static_cast<unsigned char>(byte);
    return number;
  }
  std::uint16_t u16() { return static_cast<std::uint16_t>(u32(2)); }

 private:
  std::string_view rest_;
  bool overran_ = false;
};

struct PhasorConfig {
  struct Phasor {
    std::string magnitude;  // The columns.
    std::string angle;
    std::uint32_t scale;  // Of an integer, in 0.00001 V or A.
  };
  struct Pmu {
    std::string id;
    std::string station;
    std::uint16_t format = 0;
    double nominal_hz = 0;
    std::vector<Phasor> phasors;
    std::vector<std::string> analogs;
    std::vector<std::string> digitals;  // Words of 16 bits.
  };

  std::uint32_t time_base = 0;
  std::vector<Pmu> pmus;
  std::size_t data_bytes = 0;  // Of a data frame's body.
};

// A frame's body is what stands between its common header and its checksum.
[[nodiscard]] Result<PhasorConfig> parse_phasor_config(std::string_view body);

// Takes one PMU's part off a data frame's body, and adds it to `point`. Gives its STAT word.
std::uint16_t take_pmu_data(const PhasorConfig::Pmu& pmu, NetworkBytes& body, Datapoint& point);

}  // namespace gridfold
