#include "agent/copies/keeper.hpp"

#include <algorithm>

#include "schema/limits.hpp"
#include "schema/wire.hpp"

namespace gridfold::copies {
namespace {

using Refusal = wire::CopyRefusal;

constexpr std::size_t kMaxOrigins = 64;     // Each is an open SQLite file. Further ones are refused as if for room.
constexpr std::size_t kMaxSealBytes = 512;  // Twice a real one. It rides on heartbeats, so a longer is refused.
constexpr std::size_t kMaxIntakes = 2;      // Each may have a whole split in memory. Further ones try again.

}  // namespace

Keeper::Keeper(ShelfOf shelf_of, std::uint64_t max_bytes, const Surroundings& around, CopyOutput& output)
    : shelf_of_(std::move(shelf_of)), max_bytes_(max_bytes), around_(around), output_(output) {}

Result<> Keeper::load(NodeId origin) {
  Client client;
  GRIDFOLD_ASSIGN(client.shelf, shelf_of_(origin));
  GRIDFOLD_ASSIGN(const auto notes, client.shelf->notes());
  for (const auto& [table, note] : notes) {
    Copy& copy = client.copies[table];
    GRIDFOLD_ASSIGN(copy.note, unpack<wire::KeeperNoteT>(note, "the note of a copy"));
    GRIDFOLD_ASSIGN(copy.bytes, client.shelf->bytes(table));
  }
  clients_[origin] = std::move(client);
  return {};
}

void Keeper::receive(NodeId from, const wire::CopyMessageT& message, Instant now) {
  const wire::CopyBodyUnion& body = message.body;
  Result<> outcome;
  if (body.AsCopyParcel() != nullptr) {
    outcome = take_parcel(from, message, now);
  } else if (body.AsCopyRecall() != nullptr) {
    outcome = give_back(from, message);
  } else if (body.AsCopyOffer() != nullptr) {
    outcome = begin_intake(from, message, now);
  } else if (body.AsCopyQuestion() != nullptr) {
    tell_held(from, message.table_name, message.exchange);
  } else {
    return;
  }
  if (!outcome) {
    output_.events.push_back(fmt::format("the copy of node {}'s table {} failed: {}", raw(from), message.table_name,
                                         outcome.error().message));
    tell_held(from, message.table_name, message.exchange, Refusal::no_room);
  }
  if (const auto client = clients_.find(from); client != clients_.end()) client->second.heard = now;
}

const Keeper::Copy* Keeper::find(NodeId origin, const std::string& table) const {
  const auto client = clients_.find(origin);
  if (client == clients_.end()) return nullptr;
  const auto copy = client->second.copies.find(table);
  return copy == client->second.copies.end() ? nullptr : &copy->second;
}

// It ends the table's intake, so the answer stays true until the next offer.
void Keeper::tell_held(NodeId to, const std::string& table, std::uint64_t exchange, Refusal refusal) {
  wire::CopyHeldT held{.refusal = refusal};
  if (const Copy* copy = find(to, table)) {
    Client& client = clients_.at(to);
    if (client.intake && client.intake->table == table) client.intake.reset();
    held.digest = copy->note.digest;
    held.as_of = copy->note.as_of;
    held.damaged = !client.shelf->damaged(table).empty();
  }
  output_.send(to, table, exchange, held);
}

Refusal Keeper::judge(NodeId from, const std::string& table, const wire::CopyOfferT& offer) const {
  const Copy* copy = find(from, table);
  if (offer.base != (copy != nullptr ? copy->note.digest : 0)) return Refusal::not_now;
  if (offer.schema.empty()) return Refusal::none;

  std::uint64_t others = 0;
  std::size_t intakes = 0;
  for (const auto& [origin, client] : clients_) {
    intakes += client.intake && origin != from ? 1U : 0U;
    for (const auto& [name, other] : client.copies) others += &other != copy ? other.bytes : 0;
  }
  const auto client = clients_.find(from);
  const bool too_many = client == clients_.end() ? clients_.size() >= kMaxOrigins
                                                 : copy == nullptr && client->second.copies.size() >= kMaxCopiedTables;
  const std::uint64_t growth = offer.bytes - std::min(offer.bytes, copy != nullptr ? copy->bytes : 0);
  if (around_.metered || too_many || offer.seal.size() > kMaxSealBytes + table.size() ||
      offer.bytes > max_bytes_ - std::min(max_bytes_, others) || around_.free_bytes < kReserveBytes + growth) {
    return Refusal::no_room;
  }
  return intakes < kMaxIntakes ? Refusal::none : Refusal::not_now;
}

Result<> Keeper::begin_intake(NodeId from, const wire::CopyMessageT& message, Instant now) {
  const std::string& table = message.table_name;
  const wire::CopyOfferT& offer = *message.body.AsCopyOffer();
  const bool is_new = find(from, table) == nullptr;
  if (const Refusal refusal = judge(from, table, offer); refusal != Refusal::none || (is_new && offer.schema.empty())) {
    tell_held(from, table, message.exchange, refusal);
    return {};
  }
  if (!clients_.contains(from)) {
    GRIDFOLD_TRY(load(from));
    return begin_intake(from, message, now);  // The shelf may hold what could not be loaded before.
  }
  Client& client = clients_.at(from);
  client.recalled.reset();
  if (is_new)
    GRIDFOLD_TRY(client.shelf->save_note(table, pack(wire::KeeperNoteT{})));  // So a restart finds the staged.
  Copy& copy = client.copies[table];
  copy.bytes = std::max(copy.bytes, offer.bytes);

  Intake intake{.table = table, .exchange = message.exchange, .offer = offer, .heard = now};
  if (!offer.whole) {
    GRIDFOLD_ASSIGN(const Edition base, client.shelf->pin(table));
    intake.splits = {base.splits.begin(), base.splits.end()};
  }
  for (const SplitName& name : split_names(offer.removed)) intake.splits.erase(name);
  const std::vector<SplitName> added = split_names(offer.added);
  intake.splits.insert(added.begin(), added.end());

  // Oldest first: those are the least likely to be rewritten before a broken transfer resumes.
  GRIDFOLD_ASSIGN(SplitNames lacking, client.shelf->prepare(table, intake.splits));
  for (const SplitName& name : added) {
    if (lacking.erase(name) > 0) intake.lacking.push_back(name);
  }
  for (const SplitName& name : client.shelf->damaged(table)) {
    if (intake.splits.contains(name)) intake.lacking.push_back(name);
  }
  std::ranges::reverse(intake.lacking);
  client.intake = std::move(intake);
  return continue_intake(from, client);
}

Result<> Keeper::take_parcel(NodeId from, const wire::CopyMessageT& message, Instant now) {
  const auto found = clients_.find(from);
  if (found == clients_.end()) return {};
  Client& client = found->second;
  if (!client.intake || client.intake->exchange != message.exchange || client.intake->table != message.table_name) {
    return {};
  }
  Intake& intake = *client.intake;
  if (around_.free_bytes < kReserveBytes) return fail(Errc::limit, "the disk is needed for this node's own readings");
  const Bytes& parcel = message.body.AsCopyParcel()->content;
  if (client.shelf->damaged(intake.table).contains(intake.lacking.back())) {
    GRIDFOLD_TRY(client.shelf->repair(intake.table, intake.lacking.back(), {&parcel, 1}));
  } else {
    GRIDFOLD_TRY(client.shelf->stage(intake.table, intake.lacking.back(), parcel));
  }
  GRIDFOLD_ASSIGN(const std::uint64_t bytes, client.shelf->bytes(intake.table));
  if (bytes > 2 * client.copies.at(intake.table).bytes) return fail(Errc::limit, "it is larger than was offered");
  intake.lacking.pop_back();
  intake.heard = now;
  return continue_intake(from, client);
}

Result<> Keeper::continue_intake(NodeId from, Client& client) {
  if (const Intake& intake = *client.intake; !intake.lacking.empty()) {
    const SplitName& name = intake.lacking.back();
    output_.send(from, intake.table, intake.exchange, wire::CopyWantedT{.name = {name.begin(), name.end()}});
    return {};
  }
  const Intake intake = *std::exchange(client.intake, std::nullopt);
  const wire::CopyOfferT& offer = intake.offer;
  const wire::KeeperNoteT note{.digest = offer.digest,
                               .as_of = offer.as_of,
                               .rows = offer.rows,
                               .last_deletion = offer.last_deletion,
                               .schema = offer.schema,
                               .seal = offer.seal};
  const bool ends = offer.schema.empty();
  GRIDFOLD_TRY(client.shelf->publish(intake.table, offer.schema, intake.splits, ends ? Bytes() : pack(note)));
  if (ends) {
    client.copies.erase(intake.table);
  } else {
    client.copies[intake.table] = {note, client.shelf->bytes(intake.table).value_or(offer.bytes)};
  }
  tell_held(from, intake.table, intake.exchange);
  return {};
}

Result<> Keeper::give_back(NodeId from, const wire::CopyMessageT& message) {
  const std::string& table = message.table_name;
  const Copy* copy = find(from, table);
  if (copy == nullptr) return fail(Errc::unknown_name, "it is not kept here");
  Client& client = clients_.at(from);
  if (!client.recalled || client.recalled->first != message.exchange) {
    GRIDFOLD_ASSIGN(Edition pinned, client.shelf->pin(table));
    client.recalled.emplace(message.exchange, std::move(pinned));
  }
  const Edition& edition = client.recalled->second;
  const std::vector<SplitName> names = split_names(message.body.AsCopyRecall()->name);
  if (names.empty()) {
    output_.send(from, table, message.exchange,
                 wire::CopyListingT{.digest = copy->note.digest,
                                    .schema = copy->note.schema,
                                    .splits = join_names(edition.splits),
                                    .seal = copy->note.seal});
    return {};
  }
  Result<Bytes> parcel = std::ranges::count(edition.splits, names[0]) > 0 ? edition.read(names[0]) : Bytes();
  if (!parcel && parcel.error().code != Errc::corrupt) return Failure(parcel.error());
  output_.send(from, table, message.exchange, wire::CopyReturnedT{.content = std::move(parcel).value_or(Bytes())});
  return {};
}

void Keeper::on_lost(NodeId peer) {
  const auto client = clients_.find(peer);
  if (client == clients_.end()) return;
  client->second.intake.reset();
  client->second.heard.reset();
}

void Keeper::tick(Instant now) {
  for (auto& [origin, client] : clients_) {
    if (client.intake && now > client.intake->heard + kTransferPatience) client.intake.reset();
    if (client.intake) continue;
    erase_dropped(origin, client);
    remind(origin, client, now);
  }
  if (around_.free_bytes < kReserveBytes / 2) evict_one();
  std::erase_if(clients_, [this](const auto& client) {
    if (client.second.copies.empty()) output_.vacated.push_back(client.first);
    return client.second.copies.empty();
  });
}

// The origin would say so itself, but it may be gone.
void Keeper::erase_dropped(NodeId origin, Client& client) {
  const auto dropped = std::ranges::find_if(client.copies, [this](const auto& copy) {
    const wire::KeeperNoteT& note = copy.second.note;
    return note.digest != 0 && is_dropped_after(note.last_deletion, around_.notary->deletions(copy.first));
  });
  if (dropped != client.copies.end()) give_up(origin, std::string(dropped->first), "the table has been dropped");
}

void Keeper::remind(NodeId origin, Client& client, Instant now) {
  const auto peer = around_.peers.find(origin);
  if (peer == around_.peers.end()) return;
  bool has_news = std::exchange(client.incarnation, peer->second.incarnation) != peer->second.incarnation;
  for (auto& [table, copy] : client.copies) {
    const bool damaged = !client.shelf->damaged(table).empty();
    has_news |= !std::exchange(copy.damage_told, damaged) && damaged;
  }
  if (has_news || client.heard) client.reminder = {};
  if (has_news || (client.heard && now > *client.heard + 2 * kCheckGap)) client.heard.reset();
  if (client.heard || !client.reminder.is_due(now)) return;
  client.reminder.tried(now);
  for (const auto& [table, copy] : client.copies) output_.send(origin, table, 0, wire::CopyReminderT{});
}

// The largest goes first, but that of a silent origin last: it may be all that is left of those readings.
void Keeper::evict_one() {
  std::optional<std::tuple<bool, std::uint64_t, NodeId, std::string>> chosen;
  for (const auto& [origin, client] : clients_) {
    for (const auto& [table, copy] : client.copies) {
      chosen = std::max(chosen, {{client.heard.has_value(), copy.bytes, origin, table}});
    }
  }
  if (!chosen) return;
  const auto& [is_heard, bytes, origin, table] = *chosen;
  give_up(origin, table, "the disk is nearly full");
}

void Keeper::give_up(NodeId origin, const std::string& table, std::string_view why) {
  Client& client = clients_.at(origin);
  client.recalled.reset();
  if (!client.shelf->publish(table, {}, {}, {})) return;
  client.intake.reset();
  client.copies.erase(table);
  output_.events.push_back(fmt::format("gave up the copy of node {}'s table {}: {}", raw(origin), table, why));
  output_.send(origin, table, 0, wire::CopyReminderT{});
}

std::vector<KeptTable> Keeper::kept() const {
  std::vector<KeptTable> tables;
  for (const auto& [origin, client] : clients_) {
    for (const auto& [table, copy] : client.copies) {
      if (copy.note.digest != 0)
        tables.push_back({origin, table, copy.note.rows, copy.bytes, copy.note.as_of, copy.note.seal});
    }
  }
  return tables;
}

}  // namespace gridfold::copies
