// Plausible minute readings of made-up households, as the CSV file that a gateway might be given.
#pragma once

#include <cstdint>
#include <string>

#include "agent/ingest/import_request.hpp"

namespace gridfold::cli {

struct Feeder {
  std::uint32_t number = 1;
  std::uint32_t meters = 0;
  std::uint32_t days = 0;
  double sag_volts_per_kw = 1;  // At its far end. A long, thin feeder sags more.
};

// The columns are ts, meter, feeder, kw, volts and pf. The same feeder always gives the same file.
[[nodiscard]] ByteSource demo_readings(const Feeder& feeder);

// The same columns, with one reading of each meter. `time` is in nanoseconds since 1970.
[[nodiscard]] std::string demo_readings_at(const Feeder& feeder, std::int64_t time);

}  // namespace gridfold::cli
