#include "agent/copies/notary.hpp"

#include <sodium.h>

#include <algorithm>

#include "coordinator/trust/deletion_log.hpp"
#include "schema/copies_generated.h"
#include "schema/wire.hpp"

namespace gridfold::copies {

RecordKey contents_of(ByteView schema, const SplitNames& splits) {
  RecordKey hash{};
  crypto_generichash(hash.data(), hash.size(), schema.data(), schema.size(), nullptr, 0);
  Bytes text(hash.begin(), hash.end());
  for (const SplitName& name : splits) text.insert(text.end(), name.begin(), name.end());
  crypto_generichash(hash.data(), hash.size(), text.data(), text.size(), nullptr, 0);
  return hash;
}

std::vector<Deletion> deletions_after(std::uint64_t last_deletion, const Deletions& deletions) {
  std::vector<Deletion> later;
  for (auto entry = deletions.upper_bound(last_deletion); entry != deletions.end(); ++entry) {
    later.push_back(entry->second);
  }
  return later;
}

bool is_dropped_after(std::uint64_t last_deletion, const Deletions& deletions) {
  return std::any_of(deletions.upper_bound(last_deletion), deletions.end(),
                     [](const auto& entry) { return entry.second.drops; });
}

Notary::Notary(const Record& record, NodeId self, const Signer& signer, const Notary* earlier)
    : cluster_(record.cluster), self_(self), signer_(signer), seats_(record) {
  for (NodeId id{1}; const Member* node = record.find(id); id = NodeId{raw(id) + 1}) keys_[id] = node->signer;
  for (const auto& [number, order] : record.deletions) {
    const Result<Deletion> deletion = read_deletion(order);
    if (!deletion) continue;
    const Deletions* checked = earlier != nullptr ? &earlier->deletions(deletion->table) : nullptr;
    const bool is_known = checked != nullptr && checked->contains(number) && checked->at(number) == *deletion;
    if (is_known || is_genuine_deletion(number, order, record)) deletions_[deletion->table][number] = *deletion;
  }
}

Bytes Notary::sign(const Seal& seal) const {
  const wire::SealTermsT terms{
      .table_name = seal.table, .keeper = raw(seal.keeper), .as_of = seal.as_of, .last_deletion = seal.last_deletion};
  return signer_.sign({.kind = Order::Kind::copy,
                       .cluster = cluster_,
                       .issuer = self_,
                       .subject = seal.contents,
                       .brief = pack(terms)});
}

std::optional<Seal> Notary::open(ByteView sealed, NodeId origin, std::string_view table) const {
  const Result<Order> order = read_order(sealed);
  if (!order || order->kind != Order::Kind::copy || order->cluster != cluster_ || !keys_.contains(order->issuer) ||
      seats_.line_of(order->issuer) != origin || !is_signed_by(keys_.at(order->issuer), sealed)) {
    return std::nullopt;
  }
  const auto terms = unpack<wire::SealTermsT>(order->brief, "a seal");
  if (!terms || terms->table_name != table) return std::nullopt;
  constexpr std::int64_t kLatest = INT64_MAX / std::nano::den;  // So that it can be shown as a time.
  const std::int64_t as_of = std::clamp<std::int64_t>(terms->as_of, 0, kLatest);
  return Seal{origin, NodeId{terms->keeper}, terms->table_name, as_of, terms->last_deletion, order->subject};
}

const Deletions& Notary::deletions(const std::string& table) const {
  static const Deletions kNone;
  const auto found = deletions_.find(table);
  return found != deletions_.end() ? found->second : kNone;
}

std::uint64_t Notary::last_deletion(const std::string& table) const {
  return deletions(table).empty() ? 0 : deletions(table).rbegin()->first;
}

bool Notary::has_missed_deletion(std::string_view node, const std::string& table) const {
  std::vector<Deletion> undone;
  for (const auto& [number, recorded] : deletions(table)) {
    Deletion deletion = recorded;
    deletion.missed.clear();
    const auto named = deletion.ids.find("node");
    if (recorded.missed.contains(node)) {
      undone.push_back(std::move(deletion));
    } else if (deletion.drops || (named != deletion.ids.end() && named->second.contains(node))) {
      undone.clear();
    } else {
      std::erase(undone, deletion);
    }
  }
  return !undone.empty();
}

}  // namespace gridfold::copies
