#include "agent/node/copies/stand_ins.hpp"

#include <algorithm>

#include "agent/api/copy_status.hpp"

namespace gridfold {

Result<std::map<NodeId, StandIn>> choose_stand_ins(const FleetStatus& fleet, const std::string& table,
                                                   const JobReport& report, const copies::Notary& notary,
                                                   const Result<Deletions>& deletions) {
  std::map<NodeId, StandIn> chosen;
  const copies::Seats& seats = notary.seats();
  for (const MissingNode& node : report.missing) {
    for (const CopyPlace& place : copies_of(fleet, node.name, table)) {
      const auto keeper = std::ranges::find(report.nodes, place.keeper->name, &NodeShare::name);
      const std::optional<copies::Seal> seal = notary.open(place.copy->seal, seats.seat_of(node.id), table);
      if (keeper == report.nodes.end() || !seal || seal->keeper != seats.seat_of(keeper->id) ||
          seal->as_of != place.copy->as_of) {
        continue;
      }
      if (!deletions) {
        return fail(deletions.error().code, "the copy of {} cannot stand in without the list of deletions: {}",
                    node.name, deletions.error().message);
      }
      if (copies::is_dropped_after(seal->last_deletion, *deletions)) continue;
      chosen.try_emplace(node.id, StandIn{keeper->id, keeper->name, as_of_text(*place.copy),
                                          Deletions(deletions->upper_bound(seal->last_deletion), deletions->end())});
    }
  }
  return chosen;
}

Result<> StandIns::add(const std::string& table, const StageOrder& order, const RunOn& run_on, ChargedFold& fold,
                       JobReport& report) {
  std::map<NodeId, StandIn>& chosen = chosen_[table];
  for (const MissingNode& node : report.missing) {
    if (!chosen.contains(node.id) || (!order.only.empty() && !order.only.contains(node.id))) continue;
    StandIn& choice = chosen.at(node.id);
    wire::BriefT brief = order.brief;
    brief.stand_in = raw(node.id);
    for (const auto& [number, deletion] : choice.deleted)
      brief.deleted_since.push_back({.deletion = encode_deletion(deletion), .number = number});
    brief.watch.clear();
    brief.census_of.clear();  // That would be of the keeper's own table. With none, the readings are searched.
    std::shared_ptr<ChargedFold> apart;
    const Result<JobReport> side = run_on(std::move(brief), choice.keeper, apart);
    if (!side && side.error().code == Errc::cancelled) return Failure(side.error());
    if (!side || !side->versions.contains(choice.keeper)) continue;
    GRIDFOLD_TRY(fold.absorb(std::move(*apart)));
    report.versions[node.id] = side->versions.at(choice.keeper);
    report.rows_scanned += side->rows_scanned;
    report.tasks += side->tasks;
    choice.used = true;
  }
  return {};
}

void StandIns::describe(std::vector<MissingNode>& missing) const {
  for (MissingNode& node : missing) {
    for (const auto& [table, chosen] : chosen_) {
      const auto choice = chosen.find(node.id);
      if (choice == chosen.end() || !choice->second.used) continue;
      if (!node.as_of.empty() && node.as_of <= choice->second.as_of) continue;
      node.keeper = choice->second.keeper_name;
      node.as_of = choice->second.as_of;
    }
  }
}

}  // namespace gridfold
