// Heartbeats, a part each, and the estimates that the coordinator makes of them.
#include <cstdlib>

#include "coordinator/fleet/fleet.hpp"
#include "schema/fleet_generated.h"
#include "schema/wire.hpp"
#include "tests/fuzz/target.hpp"

namespace gridfold::fuzz {
namespace {

constexpr std::uint32_t kReportingNodes = 4;

std::vector<Bytes> heartbeat_seeds() {
  std::vector<Bytes> parts;
  for (std::uint32_t peer = 2; peer <= kReportingNodes; ++peer) {
    const Vitals vitals{.site = "north", .calibrated = {1e6}, .speeds = {{"sql", {2e6}}}, .holdings = {{"t", 5, 50}}};
    wire::FleetMessageT message;
    message.heartbeat = std::make_unique<wire::HeartbeatT>(
        to_wire(Heartbeat{true, vitals, {{NodeId{peer}, std::chrono::milliseconds(peer), BytesPerSecond{1e5}}}}));
    parts.push_back(pack(message));
  }
  return {joined(parts)};
}

Result<> take_heartbeats(ByteView input) {
  Fleet fleet;
  for (std::uint32_t node = 1; node <= kReportingNodes; ++node) fleet.add_member(NodeId{node}, {});
  std::uint32_t taken = 0;
  for (const Bytes& part : parts_of(input)) {
    GRIDFOLD_ASSIGN(const auto message, unpack<wire::FleetMessageT>(part, "a fleet message"));
    if (message.heartbeat) fleet.take(NodeId{taken++ % kReportingNodes + 1}, from_wire(*message.heartbeat));
  }
  for (std::uint32_t node = 2; node <= kReportingNodes; ++node) {
    const LinkEstimate link = fleet.link(NodeId{1}, NodeId{node});
    const bool is_usable = link.rate.value > 0 && link.round_trip >= Duration();
    if (!is_usable) std::abort();
  }
  return {};
}

const Target kHeartbeats("heartbeats", heartbeat_seeds, take_heartbeats);

}  // namespace
}  // namespace gridfold::fuzz
