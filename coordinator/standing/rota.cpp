#include "coordinator/standing/rota.hpp"

#include <algorithm>

namespace gridfold::standing {

Rota::Rota(Problem problem, std::int64_t since, const ChosenMethod& method) : problem_(std::move(problem)) {
  std::int64_t last = since;
  for (const Reservation& job : problem_.reservations) last = std::max(last, job.end == kNoEnd ? job.start : job.end);

  // One that is over still needs a host for late rows. It gets a second, at a time when it is in nobody's way.
  Problem planned = problem_;
  for (Reservation& job : planned.reservations) {
    const bool is_over = job.end <= since;
    job.start = is_over ? since - 1 : std::max(job.start, since);
    job.end = job.end == kNoEnd ? last + kHorizon : std::max(job.end, since);
    if (is_over) job.demand = 1;
  }
  placement_ = method.place(planned);
}

std::vector<std::optional<std::size_t>> Rota::hosts_at(std::int64_t now, const std::vector<bool>& up) const {
  std::vector<std::optional<std::size_t>> hosts(problem_.reservations.size());
  std::vector<std::int64_t> room = problem_.capacities;
  const auto give = [&](std::size_t job, std::size_t node) {
    const Reservation& reservation = problem_.reservations[job];
    if (reservation.start <= now && now < reservation.end) room[node] -= reservation.demand;
    hosts[job] = node;
  };
  for (std::size_t job = 0; job < hosts.size(); ++job) {
    const std::vector<Slice>& slices = placement_.slices[job];
    if (slices.empty()) continue;
    const auto is_current = [now](const Slice& slice) { return now < slice.part.end; };
    const std::size_t node = std::find_if(slices.begin(), slices.end() - 1, is_current)->node;
    if (up[node]) give(job, node);
  }
  for (std::size_t job = 0; job < hosts.size(); ++job) {
    std::optional<std::size_t> roomiest;
    for (std::size_t node = 0; node < room.size() && !hosts[job]; ++node) {
      const bool may_take = up[node] && !problem_.reservations[job].barred.contains(node);
      if (may_take && (!roomiest || room[node] > room[*roomiest])) roomiest = node;
    }
    if (roomiest) give(job, *roomiest);
  }
  return hosts;
}

}  // namespace gridfold::standing
