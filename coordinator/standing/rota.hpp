// Who hosts each standing job, and when. It follows from the jobs and the hosts alone, so every node works it out.
#pragma once

#include <limits>
#include <optional>

#include "coordinator/standing/method.hpp"

namespace gridfold::standing {

inline constexpr std::int64_t kNoEnd = std::numeric_limits<std::int64_t>::max();

// A reservation with no end is planned as if it ended so many seconds after the last start or end of any.
inline constexpr std::int64_t kHorizon = std::int64_t{28} * 86'400;

class Rota {
 public:
  // Times are seconds. What lies before `since`, when the newest job was added, is not planned.
  Rota(Problem problem, std::int64_t since, const ChosenMethod& method);

  [[nodiscard]] const Placement& placement() const { return placement_; }

  // For each job, its host at `now`: the planned one if that is `up`, or else the one with the most room left. Before
  // its first slice and after its last, a job is with that slice's node. Nullopt only where none that may take it is
  // up.
  [[nodiscard]] std::vector<std::optional<std::size_t>> hosts_at(std::int64_t now, const std::vector<bool>& up) const;

 private:
  Problem problem_;
  Placement placement_;
};

}  // namespace gridfold::standing
