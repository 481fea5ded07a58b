#include "tools/sim/timeline.hpp"

#include <map>

namespace gridfold::sim {

std::vector<bool> Timeline::backups() const {
  std::map<TaskName, const Span*> first;
  const auto note = [&](const Span& span) {
    const Span*& earliest = first[span.name];
    if (earliest == nullptr || span.start < earliest->start) earliest = &span;
  };
  for (const Run& run : runs) note(run);
  for (const Transfer& transfer : transfers) note(transfer);
  std::vector<bool> backups;
  backups.reserve(runs.size());
  for (const Run& run : runs) backups.push_back(first.at(run.name)->node != run.node);
  return backups;
}

}  // namespace gridfold::sim
