#include "tools/cli/status_sources.hpp"

#include <span>

#include "agent/api/printable.hpp"
#include "agent/api/text_grid.hpp"
#include "agent/columns/calendar.hpp"
#include "schema/text.hpp"

namespace gridfold::cli {
namespace {

void add_source_row(api::TextGrid& grid, std::string_view node, const SourceState& source) {
  const std::string last =
      source.last_reading == 0 ? "never" : timestamp_text(source.last_reading / kNanosPerSecond * kNanosPerSecond);
  for (const std::string& cell :
       {source.name, std::string(node), source.kind, last, fmt::format("{:.1f}", source.per_second),
        format_count(source.readings), format_count(source.replaced), format_count(source.rejects)}) {
    grid.add_cell(cell);
  }
}

}  // namespace

void append_sources(std::string& out, const FleetStatus& status) {
  api::TextGrid grid;
  for (const char* heading : {"source", "node", "kind", "last reading"})
    grid.add_column(heading, api::TextGrid::Align::left);
  for (const char* heading : {"a second", "readings", "replaced", "rejects"})
    grid.add_column(heading, api::TextGrid::Align::right);
  std::string notes;
  bool any = false;
  for (const NodeStatus& node : status.nodes) {
    for (const SourceState& source : node.vitals ? std::span(node.vitals->sources) : std::span<const SourceState>()) {
      any = true;
      add_source_row(grid, node.name, source);
      const auto note = [&](std::string_view what, std::string_view why) {
        if (why.empty()) return;
        api::append_printable(notes, fmt::format("{} on {} {}: {}", source.name, node.name, what, why));
        notes += '\n';
      };
      note("is failing", source.fault);
      note("last rejected", source.last_reject);
    }
  }
  if (!any) return;
  grid.drain(out += '\n');
  out += notes;
}

}  // namespace gridfold::cli
