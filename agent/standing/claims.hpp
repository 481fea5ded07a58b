// Which node's result counts for each period. Several may hold one, and readers take that of the highest serial.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace gridfold::standing {

// `node` holds a result for all of [first, end), be those times or periods.
struct Claim {
  std::string node;
  std::int64_t serial = 0;
  std::int64_t first = 0;
  std::int64_t end = 0;
};

class Claims {
 public:
  explicit Claims(std::vector<Claim> all = {});

  // The parts of the claims that count, by their beginnings. None overlaps another.
  [[nodiscard]] const std::map<std::int64_t, Claim>& winners() const { return winners_; }
  [[nodiscard]] const Claim* at(std::int64_t point) const;

  // The serial under which `node` writes `period` so that it wins. It is an earlier one where that keeps each serial's
  // periods consecutive, so that claims stay few. A new one is at least `clock`, and so outranks most unseen ones too.
  [[nodiscard]] std::int64_t serial_for(const std::string& node, std::int64_t period, std::int64_t clock) const;

  void overlay(Claim claim);  // It counts, whatever was there.

 private:
  std::map<std::int64_t, Claim> winners_;
  std::int64_t highest_ = 0;
};

}  // namespace gridfold::standing
