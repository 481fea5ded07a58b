#include "agent/node/copies/copy_desk.hpp"

#include "agent/node/copies/witness_file.hpp"
#include "agent/node/token.hpp"
#include "schema/limits.hpp"
#include "schema/random.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

copies::OriginSettings origin_settings(NodeId seat, std::set<std::string> lacking, copies::Witness witness,
                                       const Config& config) {
  copies::OriginSettings settings{.self = seat,
                                  .bytes_per_day = config.copy_mb_per_day * kMegabyte,
                                  .lacking = std::move(lacking),
                                  .witness = std::move(witness),
                                  .usual_keepers = config.copies - 1};
  for (const auto& [name, table] : config.tables) settings.keepers[name] = wants_copies(table) ? table.copies - 1 : 0;
  return settings;
}

}  // namespace

CopyDesk::CopyDesk(NodeId seat, std::set<std::string> lacking, const Config& config, Store& store, CopyBook& book,
                   Instant now)
    : store_(store),
      book_(book),
      own_(store),
      witness_(load_witness(store.folder())),
      origin_(origin_settings(seat, std::move(lacking), witness_, config), own_, around_, output_, now, random_id()),
      keeper_([this](NodeId origin) { return shelf_of(origin); }, config.copies_mb * kMegabyte, around_, output_),
      copies_new_tables_(config.copies > 1) {
  keep_results();
  load_own(now);
  book_.update(origin_.progress());  // Before any job can ask.
}

Result<Shelf*> CopyDesk::shelf_of(NodeId seat) {
  if (!shelves_.contains(seat)) {
    GRIDFOLD_ASSIGN(Store* const store, book_.open(seat));
    shelves_.try_emplace(seat, *store);
  }
  return &shelves_.at(seat);
}

void CopyDesk::keep_results() {
  for (const StoredTable& table : store_.tables()) {
    const std::string& name = table.schema.name;
    if (is_of_standing_job(table.schema.kind) && !book_.never_exports(name)) origin_.keep_once(name);
  }
}

void CopyDesk::load_own(Instant now) {
  loading_.tried(now);
  const Result<> own = origin_.load(now);
  if (!own) return output_.events.push_back("copying cannot start: " + own.error().message);
  loaded_ = true;
}

void CopyDesk::load_kept() {
  for (const NodeId seat : book_.seats_on_disk()) {
    if (const Result<> kept = keeper_.load(seat); !kept) {
      output_.events.push_back(
          fmt::format("{}; to have it copied afresh, delete the folder copies/{}", kept.error().message, raw(seat)));
    }
  }
}

// Copying goes on without it: only a loss of the store would then show later.
void CopyDesk::store_witness(Instant now) {
  if (witness_ == origin_.witness() || !witnessing_.is_due(now)) return;
  witnessing_.tried(now);
  const Result<> saved = save_witness(store_.folder(), origin_.witness());
  if (!saved) return output_.events.push_back(saved.error().message);
  witness_ = origin_.witness();
  witnessing_ = {};
}

CopyDesk::Outcome CopyDesk::step(News news, Instant now) {
  news.around.peers = news.peers ? std::move(*news.peers) : std::move(around_.peers);
  around_ = std::move(news.around);
  std::error_code error;
  const std::uint64_t free_bytes = std::filesystem::space(store_.folder(), error).available;
  around_.free_bytes = error ? copies::kReserveBytes / 2 : free_bytes;  // In doubt, nothing comes and nothing goes.
  around_.wall_seconds = wall_time().time_since_epoch().count();
  if (!loaded_ && loading_.is_due(now)) load_own(now);
  if (!loaded_) return {.output = std::exchange(output_, {})};
  if (!std::exchange(kept_loaded_, true)) load_kept();

  for (auto& [peer, bytes] : news.messages) {
    if (bytes.empty()) {
      origin_.on_lost(peer, now);
      keeper_.on_lost(peer);
    } else if (const auto message = unpack<wire::CopyMessageT>(std::exchange(bytes, {}), "a message");
               message && message->table_name.size() <= kMaxNameBytes) {
      origin_.receive(peer, *message, now);
      keeper_.receive(peer, *message, now);
    }
  }
  if (news.census) origin_.take_census(*news.census, now);
  if (now >= check_due_) {
    check_due_ = now + kSplitCheckGap;
    for (auto& [seat, shelf] : shelves_) shelf.check_next();
  }
  keep_results();
  origin_.tick(now);
  store_witness(now);
  keeper_.tick(now);
  for (const NodeId seat : output_.vacated) {
    if (book_.remove(seat)) shelves_.erase(seat);
  }

  Outcome outcome{.output = std::exchange(output_, {}), .needs_census = origin_.needs_census()};
  for (const copies::KeptTable& kept : keeper_.kept()) {
    outcome.kept.push_back({"", kept.table, kept.rows, kept.bytes, kept.as_of, kept.origin, kept.seal});
  }
  auto progress = origin_.progress();
  for (const auto& [name, table] : progress) {
    if (name != copies::kUnlistedTables) outcome.tables.push_back(name);
  }
  outcome.in_use = copies_new_tables_ || !progress.empty() || !shelves_.empty();
  book_.update(std::move(progress));
  return outcome;
}

}  // namespace gridfold
