#include "agent/node/reference_desk.hpp"

#include "agent/columns/table.hpp"
#include "agent/node/files.hpp"
#include "agent/node/log.hpp"
#include "agent/node/reference_rulings.hpp"
#include "coordinator/trust/trust.hpp"

namespace gridfold {

ReferenceTables ReferenceDesk::read_file() const {
  if (std::error_code ignored; !std::filesystem::exists(file_, ignored)) return {};
  const Result<ReferenceTables> tables = read_small_file(file_).and_then(
      [](const std::string& text) { return unpack_references(Bytes(text.begin(), text.end()), {}); });
  if (!tables) log_event("{}: {}; import the reference tables again", file_.string(), tables.error().message);
  return tables.value_or(ReferenceTables());
}

const ReferenceTables& ReferenceDesk::held() {
  const RecordStamp stamp = membership_ != nullptr ? membership_->record().stamp : RecordStamp{};
  if (std::exchange(read_at_, stamp) != stamp) {
    tables_ = membership_ != nullptr ? recorded_references(membership_->record(), tables_) : read_file();
  }
  return tables_;
}

void ReferenceDesk::fetch(std::function<void(const ReferenceTables&)> done) {
  if (membership_ == nullptr) return done(held());
  wire::RequestT request{.kind = wire::RequestKind::read_references};
  for (const auto& [name, table] : held()) request.versions.push_back(table->version);
  membership_->ask(
      std::move(request), [this, known = held(), done = std::move(done)](const Result<wire::ReplyT>& reply) {
        std::ignore = held();
        tables_ = reply.and_then([&](const wire::ReplyT& list) { return unpack_references(list.definition, known); })
                      .value_or(tables_);
        done(tables_);
      });
}

void ReferenceDesk::put(const std::string& name, const ReferencePtr& table, std::function<void(Result<>)> done) {
  ReferenceTables tables = membership_ != nullptr ? ReferenceTables() : held();
  tables.erase(name);
  if (table) tables[name] = table;
  if (const Result<> room = check_reference_room(tables, name); !room) return done(room);
  const Bytes list = pack_references(tables, {});
  if (membership_ == nullptr) {
    const Result<> written = replace_file(file_, std::string(list.begin(), list.end()), kOwnerOnly);
    if (written) tables_ = std::move(tables);
    return done(written);
  }
  if (const Result<> allowed = membership_->trust().check_operates("change a reference table"); !allowed)
    return done(allowed);
  membership_->ask({.kind = wire::RequestKind::put_reference, .name = name, .definition = list},
                   [this, done = std::move(done)](const Result<wire::ReplyT>& reply) {
                     if (!reply) return done(Failure(reply.error()));
                     fetch([done](const ReferenceTables& /*newest*/) { done({}); });
                   });
}

std::set<std::string> ReferenceDesk::recorded_zones() const {
  std::set<std::string> zones;
  if (membership_ == nullptr) return zones;
  for (const auto& [name, definition] : membership_->record().tables) {
    if (name.starts_with(kReferencePrefix)) continue;
    if (const auto table = decode_schema(definition); table && table->kind == TableKind::readings)
      zones.insert(table->zone);
  }
  return zones;
}

void ReferenceDesk::offer_own() {
  if (!membership_->coordinator() || std::exchange(offered_, true)) return;
  if (ReferenceTables own = read_file(); !own.empty())
    fetch([this, own](const ReferenceTables& /*newest*/) { offer(own); });
}

void ReferenceDesk::offer(ReferenceTables rest) {
  std::erase_if(rest, [this](const auto& own) { return held().contains(own.first); });
  if (rest.empty()) {
    std::ignore = move_file(file_, file_.string() + ".old");
    return;
  }
  const ReferencePtr table = rest.extract(rest.begin()).mapped();
  put(table->name, table, [this, table, rest](const Result<>& done) {
    if (!done) log_event("the reference table {} is not the cluster's: {}", table->name, done.error().message);
    if (done || done.error().code != Errc::missing_node) return offer(rest);
    offered_ = false;
  });
}

}  // namespace gridfold
