// A node's live part in its cluster: drives the election and the heartbeats over the network, and keeps their state on
// disk. Every call and callback is on the event loop's thread.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/api/service.hpp"
#include "agent/net/network.hpp"
#include "agent/node/config.hpp"
#include "agent/node/requests.hpp"
#include "coordinator/election/record.hpp"
#include "coordinator/fleet/fleet_view.hpp"
#include "schema/deletion.hpp"

namespace gridfold {

class Trust;

inline constexpr std::size_t kMaxControlBytes = 8192;  // A longer message goes as bulk, so that it delays no heartbeat.

[[nodiscard]] inline Lane reliable_lane(const Bytes& message) {
  return message.size() > kMaxControlBytes ? Lane::bulk : Lane::control;
}

struct MembershipEvents {
  std::function<void(NodeId from, Bytes message)> on_job_message;   // Topic::jobs.
  std::function<void(NodeId from, Bytes message)> on_copy_message;  // Topic::copies.
  std::function<void(NodeId peer)> on_lost;                         // As in NetworkEvents.
  std::function<void()> on_change;      // The coordinator, the term, the members or who is up may have changed.
  std::function<Vitals()> vitals;       // This node's, for its next heartbeat.
  std::function<void(Error)> on_fatal;  // It cannot go on safely, as when its vote cannot be stored.

  std::function<void(NodeId from, Bytes message)> on_desk_message;  // Topic::desk.
};

class Membership {
 public:
  // `folder` is enrolled. Fails where the port is in use. No event is called before it returns.
  [[nodiscard]] static Result<std::unique_ptr<Membership>> open(EventLoop& loop, const std::filesystem::path& folder,
                                                                const Config& config, MembershipEvents events);
  virtual ~Membership() = default;

  [[nodiscard]] virtual NodeId self() const = 0;
  [[nodiscard]] virtual std::optional<NodeId> coordinator() const = 0;
  [[nodiscard]] virtual Term term() const = 0;

  // Those that store data. As this node last heard, so it may lag behind a join. The coordinator's list has every
  // acknowledged join.
  [[nodiscard]] virtual std::vector<NamedNode> members() const = 0;

  [[nodiscard]] virtual const Record& record() const = 0;  // It may lag likewise.
  [[nodiscard]] virtual bool is_current() const = 0;       // It has a coordinator, and did not lag at its last beat.
  [[nodiscard]] virtual const Trust& trust() const = 0;
  virtual void audit(NodeId who, std::string_view what) = 0;  // Adds a line to the audit log.

  // The whole fleet on the coordinator; elsewhere only this node's own links.
  [[nodiscard]] virtual const FleetView& view() const = 0;
  [[nodiscard]] virtual Network& network() = 0;
  [[nodiscard]] virtual std::optional<Allowance> allowance() const = 0;  // This node's, where it is metered.

  // Does now what it otherwise does a few times a second: tells the coordinator of new vitals, or, as the coordinator,
  // looks at who is up. It may call `on_change`.
  virtual void refresh() = 0;

  // The requests below go to the coordinator. Each calls `done` once, and later unless it is refused here;
  // Errc::missing_node means that no coordinator answered. That takes a few seconds where there is none, and at most 30
  // s over a slow link.

  virtual void ask(wire::RequestT request, Requests::Done done) = 0;

  // The recorded definition of a table, which is opaque here. Where there is none and `proposal` is given, that is
  // recorded first; of several proposals at once, one wins and all hear of it.
  virtual void table_definition(std::string name, std::optional<Bytes> proposal,
                                std::function<void(Result<std::optional<Bytes>>)> done) = 0;
  virtual void deletions(std::string table, std::function<void(Result<Deletions>)> done) = 0;
  virtual void record_deletion(const Deletion& deletion, std::function<void(Result<>)> done) = 0;
  virtual void call_roll(Bytes call, std::function<void(Result<Bytes>)> done) = 0;  // See standing/roll.hpp.

  // Adds the standing job of a signed order or, with none, removes the one of that name.
  virtual void change_standing(std::string name, Bytes order, std::function<void(Result<>)> done) = 0;
  virtual void invite(const InviteRequest& request, std::function<void(Result<std::string>)> done) = 0;
  virtual void change_cluster(const ClusterOrder& order, std::function<void(Result<std::string>)> done) = 0;

  // These two fall back on this node's own knowledge, and the status then names no coordinator.
  virtual void status(std::function<void(FleetStatus)> done) = 0;
  virtual void available_members(std::function<void(std::set<NodeId>)> done) = 0;  // Up, and not at a cap on traffic.
};

}  // namespace gridfold
