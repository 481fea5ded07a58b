#include "tests/agent/copies/copy_model.hpp"

#include <algorithm>
#include <cstring>

#include "coordinator/trust/deletion_log.hpp"
#include "schema/wire.hpp"
#include "tests/coordinator/trust/signed_cluster.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

Bytes parcel_of(const ModelReadings& readings) {
  std::vector<std::uint32_t> words{static_cast<std::uint32_t>(readings.size())};
  for (const auto& [key, value] : readings) words.insert(words.end(), {key, value});
  Bytes parcel(kModelSplitBytes);
  std::memcpy(parcel.data(), words.data(), words.size() * sizeof(std::uint32_t));
  return parcel;
}

ModelReadings readings_of(ByteView parcel) {
  const auto word = [parcel](std::size_t index) {
    std::uint32_t value = 0;
    std::memcpy(&value, &parcel[index * sizeof value], sizeof value);
    return value;
  };
  ModelReadings readings;
  for (std::size_t i = 0; i < word(0); ++i) readings[word(1 + 2 * i)] = word(2 + 2 * i);
  return readings;
}

ModelReadings without(ModelReadings readings, const Deletion& deletion) {
  std::erase_if(readings, [&](const auto& reading) {
    return reading.first >= deletion.first_time && reading.first <= deletion.last_time;
  });
  return readings;
}

SplitName model_name(const ModelReadings& readings) {
  std::uint64_t hash = 1;
  for (const auto& [key, value] : readings) hash = ((hash ^ key) * 0x9E3779B97F4A7C15 ^ value) * 0xBF58476D1CE4E5B9;
  SplitName name{};
  std::memcpy(name.data(), &hash, sizeof hash);
  return name;
}

}  // namespace

SplitName ModelShelf::add(const ModelReadings& readings) {
  splits_[model_name(readings)] = readings;
  return model_name(readings);
}

void ModelShelf::change(std::vector<SplitName> order, bool exists) {
  order_ = std::move(order);
  exists_ = exists;
  ++revision_;
  std::erase_if(splits_, [this](const auto& split) { return std::ranges::count(order_, split.first) == 0; });
  std::erase_if(broken, [this](const SplitName& name) { return !splits_.contains(name); });
}

void ModelShelf::write(const ModelReadings& readings, bool prevails) {
  ModelReadings merged = readings;
  std::vector<SplitName> order;
  for (const SplitName& name : order_) {
    const ModelReadings& split = splits_.at(name);
    if (std::ranges::none_of(split, [&](const auto& reading) { return readings.contains(reading.first); })) {
      order.push_back(name);
      continue;
    }
    for (const auto& [key, value] : split) {
      if (!prevails || !readings.contains(key)) merged[key] = value;
    }
  }
  order.push_back(add(merged));
  change(std::move(order));
}

void ModelShelf::seal() {
  if (order_.size() < 2) return;
  ModelReadings both = splits_.at(order_.back());
  both.merge(ModelReadings(splits_.at(order_[order_.size() - 2])));
  write(both);
}

ModelReadings ModelShelf::erase_oldest() {
  if (order_.empty()) return {};
  ModelReadings erased = splits_.at(order_.front());
  change({order_.begin() + 1, order_.end()});
  return erased;
}

void ModelShelf::erase(const Deletion& deletion) {
  std::vector<SplitName> order;
  for (const SplitName& name : order_) {
    if (const ModelReadings rest = without(splits_.at(name), deletion); !rest.empty()) order.push_back(add(rest));
  }
  change(std::move(order), exists_ && !deletion.drops);
}

void ModelShelf::discard_oldest() {
  erase_oldest();
  notes_["t"].clear();
}

ModelReadings ModelShelf::readings() const {
  ModelReadings all;
  for (const SplitName& name : order_) {
    for (const auto& reading : splits_.at(name)) {
      if (!all.insert(reading).second) FAIL("a reading is there twice");
    }
  }
  return all;
}

Result<> ModelShelf::try_disk() {
  if (failing_writes == 0) return {};
  --failing_writes;
  return fail(Errc::io, "the disk is full");
}

std::map<std::string, std::uint64_t> ModelShelf::revisions() const {
  if (!exists_) return {};
  return {{"t", revision_}};
}

Result<Edition> ModelShelf::pin(const std::string& /*table*/) {
  if (!exists_) return Edition{};
  const auto read = [splits = splits_, damaged = broken](const SplitName& name) -> Result<Bytes> {
    if (damaged.contains(name)) return fail(Errc::corrupt, "a split is damaged");
    return parcel_of(splits.at(name));
  };
  return Edition{{1}, order_, readings().size(), order_.size() * kModelSplitBytes, read};
}

Result<> ModelShelf::save_note(const std::string& table, ByteView note) {
  GRIDFOLD_TRY(try_disk());
  if (!note.empty() && notes_.contains(table) && notes_[table].empty()) return fail(Errc::conflict, "it is void");
  notes_[table] = {note.begin(), note.end()};
  if (note.empty()) notes_.erase(table);
  return {};
}

Result<SplitNames> ModelShelf::prepare(const std::string& /*table*/, const SplitNames& splits) {
  GRIDFOLD_TRY(try_disk());
  std::erase_if(splits_, [&](const auto& split) {
    return !splits.contains(split.first) && std::ranges::count(order_, split.first) == 0;
  });
  SplitNames lacking = splits;
  for (const auto& [name, readings] : splits_) lacking.erase(name);
  return lacking;
}

Result<> ModelShelf::stage(const std::string& /*table*/, const SplitName& name, ByteView parcel) {
  GRIDFOLD_TRY(try_disk());
  REQUIRE(!splits_.contains(name));
  REQUIRE(add(readings_of(parcel)) == name);
  return {};
}

Result<> ModelShelf::publish(const std::string& table, ByteView schema, const SplitNames& splits, ByteView note) {
  for (const SplitName& name : splits) REQUIRE(splits_.contains(name));
  GRIDFOLD_TRY(save_note(table, note));
  change({splits.begin(), splits.end()}, !schema.empty());
  return {};
}

Result<> ModelShelf::merge(const std::string& /*table*/, ByteView /*schema*/, const SplitName& /*name*/,
                           ByteView parcel, const MergeTerms& terms) {
  GRIDFOLD_TRY(try_disk());
  ModelReadings readings = readings_of(parcel);
  for (const Deletion& deletion : terms.deleted) readings = without(std::move(readings), deletion);
  if (!readings.empty()) write(readings, terms.prevails);
  return {};
}

Result<> ModelShelf::repair(const std::string& /*table*/, const SplitName& name, std::span<const Bytes> parcels) {
  GRIDFOLD_TRY(try_disk());
  REQUIRE(model_name(readings_of(parcels[0])) == name);
  broken.erase(name);
  return {};
}

CopyFleet::CopyFleet(const std::vector<std::string>& sites, std::uint32_t keepers)
    : record{.cluster = ClusterId{7}, .recovery_key = SignedCluster::signer(kRecoveryIssuer).key()} {
  for (std::uint32_t id = 1; id <= sites.size(); ++id) {
    nodes[NodeId{id}].settings = {.self = NodeId{id}, .bytes_per_day = 1000 * kMegabyte};
    nodes[NodeId{id}].around.site = sites[id - 1];
    enrol(nodes[NodeId{id}]);
  }
  spread_record();
  (*this)[1].settings.keepers["t"] = keepers;
  for (const auto& [id, node] : nodes) start(raw(id));
}

void CopyFleet::enrol(CopyNode& node) {
  const NodeId id{raw(record.last_id()) + 1};
  const NodeId former = std::exchange(node.id, id);
  if (former != NodeId{}) record.former.insert(record.members.extract(former));
  record.members[id] = {.replaces = former, .signer = SignedCluster::signer(id).key()};
}

void CopyFleet::spread_record() {
  for (auto& [seat, node] : nodes) {
    node.around.notary =
        std::make_shared<copies::Notary>(record, node.id, SignedCluster::signer(node.id), node.around.notary.get());
  }
}

void CopyFleet::record_deletion(const Deletion& deletion) {
  const Order order{.kind = Order::Kind::deletion, .number = next_deletion(record), .brief = encode_deletion(deletion)};
  record.deletions[order.number] = SignedCluster::sign(kRecoveryIssuer, order);
  spread_record();
}

void CopyFleet::start(std::uint32_t id) {
  stop(id);
  CopyNode& node = (*this)[id];
  for (auto& [other, peer] : nodes) {
    if (other != NodeId{id})
      peer.around.peers[NodeId{id}] = {fmt::format("n{}", id), node.around.site, node.incarnation};
  }
  node.origin.emplace(node.settings, node.own, node.around, node.output, now, ++starts_ << 32U);
  must(node.origin->load(now));
  node.keeper.emplace([&node](NodeId origin) { return &node.shelves[origin]; }, node.max_bytes, node.around,
                      node.output);
  for (const auto& [origin, shelf] : node.shelves) must(node.keeper->load(origin));
}

void CopyFleet::stop(std::uint32_t id) {
  (*this)[id].origin.reset();
  (*this)[id].keeper.reset();
  for (const auto& [other, peer] : nodes) {
    if (links_.contains({NodeId{id}, other}) || links_.contains({other, NodeId{id}})) break_link(NodeId{id}, other);
  }
}

void CopyFleet::replace(std::uint32_t id, ModelShelf store) {
  stop(id);
  CopyNode& node = (*this)[id];
  node.own = std::move(store);
  node.shelves.clear();
  node.settings.witness.clear();
  enrol(node);
  spread_record();
  node.around.reborn = true;
  ++node.incarnation;
  start(id);
}

void CopyFleet::break_link(NodeId a, NodeId b) {
  for (const auto& [from, to] : {std::pair(a, b), std::pair(b, a)}) {
    links_.erase({from, to});
    CopyNode& node = nodes.at(from);
    if (node.origin) node.origin->on_lost(to, now);
    if (node.keeper) node.keeper->on_lost(to);
  }
}

void CopyFleet::collect() {
  for (auto& [id, node] : nodes) {
    if (node.origin) node.settings.witness = node.origin->witness();
    for (const copies::CopyEnvelope& envelope : std::exchange(node.output.messages, {})) {
      ++messages;
      parcels += envelope.message.body.AsCopyParcel() != nullptr ? 1U : 0U;
      links_[{id, envelope.to}].push_back(pack(envelope.message));
    }
  }
}

void CopyFleet::tick(Duration step) {
  now += step;
  for (auto& [id, node] : nodes) {
    node.around.wall_seconds = std::chrono::duration_cast<std::chrono::seconds>(now.time_since_epoch()).count();
    if (node.origin) node.origin->tick(now);
    if (node.keeper) node.keeper->tick(now);
  }
  collect();
}

bool CopyFleet::deliver(std::size_t choice) {
  std::vector<std::pair<NodeId, NodeId>> busy;
  for (const auto& [ends, queue] : links_) {
    if (!queue.empty() && !unreachable.contains(ends.second)) busy.push_back(ends);
  }
  if (busy.empty()) return false;
  const auto [from, to] = busy[choice % busy.size()];
  const auto message = must(unpack<wire::CopyMessageT>(links_[{from, to}].front(), "a message"));
  links_[{from, to}].pop_front();
  CopyNode& node = nodes.at(to);
  if (node.origin) {
    node.origin->receive(from, message, now);
    node.keeper->receive(from, message, now);
  } else {
    break_link(from, to);
  }
  collect();
  return true;
}

void CopyFleet::run(Duration span, Duration step) {
  for (const Instant end = now + span; now < end;) {
    tick(step);
    while (deliver()) continue;
  }
}

std::set<std::uint32_t> CopyFleet::keepers() const {
  std::set<std::uint32_t> ids;
  for (const auto& [id, node] : nodes) {
    if (node.shelves.contains(NodeId{1}) && !node.shelves.at(NodeId{1}).revisions().empty()) ids.insert(raw(id));
  }
  return ids;
}

}  // namespace gridfold::test
