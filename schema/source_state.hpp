// How one of a node's sources of readings is doing, since its agent started.
#pragma once

#include <cstdint>
#include <string>

namespace gridfold {

struct SourceState {
  std::string name;
  std::string kind;
  std::uint64_t readings = 0;     // That are durable.
  std::uint64_t replaced = 0;     // Those of them that gave a stored reading another value.
  double per_second = 0;          // Over the last minute or two.
  std::int64_t last_reading = 0;  // When it was stored, by the node's clock; 0 for never.
  std::uint64_t rejects = 0;
  std::string last_reject;
  std::string fault;  // Why nothing can come in now; empty when it can.
  bool operator==(const SourceState&) const = default;
};

}  // namespace gridfold
