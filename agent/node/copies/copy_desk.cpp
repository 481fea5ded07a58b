#include "agent/node/copies/copy_desk.hpp"

#include "schema/limits.hpp"
#include "schema/random.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

// One split of each copy is read so often, so that damage shows while the origin can still repair it.
constexpr Duration kSplitCheckGap = std::chrono::minutes(1);

copies::OriginSettings origin_settings(NodeId seat, std::set<std::string> lacking, const Config& config) {
  copies::OriginSettings settings{
      .self = seat, .bytes_per_day = config.copy_mb_per_day * kMegabyte, .lacking = std::move(lacking)};
  for (const auto& [name, table] : config.tables) {
    if (wants_copies(table)) settings.keepers[name] = table.copies - 1;
  }
  return settings;
}

}  // namespace

CopyDesk::CopyDesk(NodeId seat, std::set<std::string> lacking, const Config& config, Store& store, CopyBook& book)
    : store_(store),
      book_(book),
      own_(store),
      origin_(origin_settings(seat, std::move(lacking), config), own_, around_, output_,
              std::chrono::steady_clock::now(), random_id()),
      keeper_([this](NodeId origin) { return shelf_of(origin); }, config.copies_mb * kMegabyte, around_, output_) {
  book_.update(origin_.progress());  // Before any job can ask.
}

Result<Shelf*> CopyDesk::shelf_of(NodeId seat) {
  if (!shelves_.contains(seat)) {
    GRIDFOLD_ASSIGN(Store* const store, book_.open(seat));
    shelves_.try_emplace(seat, *store);
  }
  return &shelves_.at(seat);
}

void CopyDesk::load(Instant now) {
  loading_.tried(now);
  const Result<> own = origin_.load(now);
  if (!own) return output_.events.push_back("copying cannot start: " + own.error().message);
  loaded_ = true;
  for (const NodeId seat : book_.seats_on_disk()) {
    if (const Result<> kept = keeper_.load(seat); !kept) {
      output_.events.push_back(
          fmt::format("{}; to have it copied afresh, delete the folder copies/{}", kept.error().message, raw(seat)));
    }
  }
}

CopyDesk::Outcome CopyDesk::step(News news, Instant now) {
  news.around.peers = news.peers ? std::move(*news.peers) : std::move(around_.peers);
  around_ = std::move(news.around);
  std::error_code error;
  const std::uint64_t free_bytes = std::filesystem::space(store_.folder(), error).available;
  around_.free_bytes = error ? copies::kReserveBytes / 2 : free_bytes;  // In doubt, nothing comes and nothing goes.
  around_.wall_seconds =
      std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now().time_since_epoch()).count();
  book_.update(news.seats);
  if (!loaded_ && loading_.is_due(now)) load(now);
  if (!loaded_) return {.output = std::exchange(output_, {})};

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
  origin_.tick(now);
  keeper_.tick(now);

  Outcome outcome{.output = std::exchange(output_, {}), .needs_census = origin_.needs_census()};
  for (const copies::KeptTable& kept : keeper_.kept()) {
    outcome.kept.push_back({news.seats->name_of(kept.origin), kept.table, kept.rows, kept.bytes, kept.as_of});
  }
  auto progress = origin_.progress();
  for (const auto& [name, table] : progress) outcome.tables.push_back(name);
  outcome.in_use = !progress.empty() || !shelves_.empty();
  book_.update(std::move(progress));
  return outcome;
}

}  // namespace gridfold
