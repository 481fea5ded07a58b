#include "agent/node/jobs/pinned_stage.hpp"

#include "agent/kinds/kind.hpp"
#include "agent/store/windowed_snapshot.hpp"
#include "agent/worker/task_size.hpp"

namespace gridfold {
namespace {

// What a split costs to handle and to send however little is read of it. It also keeps the size of a scan above zero.
constexpr std::uint64_t kSplitOverheadBytes = 64;

void add_tasks(PinnedStage& pinned, std::span<const std::size_t> places, bool cached) {
  const std::span<const SplitSize> splits = pinned.snapshot->splits();
  std::uint64_t total = 0;
  for (const std::size_t place : places) total += splits[place].bytes + kSplitOverheadBytes;
  const TaskGrain grain = pinned.stage->grain();
  const std::uint64_t limit = std::max(task_bytes_for(total), grain.least_bytes);
  for (std::uint64_t filled = 0; const std::size_t place : places) {
    const std::uint64_t bytes = splits[place].bytes + kSplitOverheadBytes;
    if (filled == 0 || filled + bytes > limit || pinned.tasks.back().rows + splits[place].rows > grain.most_rows) {
      pinned.tasks.push_back({.cached = cached});
      pinned.task_splits.emplace_back();
      filled = 0;
    }
    filled += bytes;
    pinned.task_splits.back().push_back(place);
    pinned.tasks.back().bytes = cached ? 0 : filled;
    pinned.tasks.back().rows += splits[place].rows;
  }
}

// The rule on exports counts the rows that a fold has mapped, and a ranked scan skips most splits as it is.
void open_cache(PinnedStage& pinned, PartialCache& cache, const wire::BriefT& brief) {
  if (brief.no_cache || pinned.mobility.stays || !pinned.stage->scan().ranked.empty()) return;
  const std::optional<std::string> context = pinned.stage->cache_context();
  if (!context) return;
  const PartialCache::PlanKey key = PartialCache::key_of(brief.kind, brief.plan, *context);
  pinned.cache = std::make_shared<StageCache>(cache, key, pinned.stage, pinned.snapshot->splits());
}

void mark_kept_tasks(PinnedStage& pinned, const copies::TableProgress& progress) {
  std::vector<NodeId>& keepers = pinned.mobility.keepers;
  for (const auto& [keeper, names] : progress.kept) {
    if (keepers.size() == Mobility::kMaxKeepers) return;
    const auto is_kept = [&kept = *names](const SplitSize& split) { return kept.contains(split.name); };
    for (std::uint32_t task = 0; task < pinned.tasks.size(); ++task) {
      if (pinned.tasks[task].cached || !std::ranges::all_of(pinned.splits_of(task), is_kept)) continue;
      pinned.tasks[task].kept_by |= static_cast<std::uint8_t>(1U << keepers.size());
    }
    keepers.push_back(keeper);
  }
}

// The audit log takes the table's name from the brief's schema.
Result<> check_named_table(const wire::BriefT& brief, const Scan& scan) {
  if (scan.table.empty() || (brief.table_schema.empty() && brief.mandate.empty())) return {};
  if (decode_schema(brief.table_schema).value_or(TableSchema()).name == scan.table) return {};
  return fail(Errc::bad_input, "the job reads {}, and does not say so", scan.table);
}

// A signed plan cannot be made again, and reads the columns that its operator knew of.
Result<> check_assumed_schema(const Store& store, const wire::BriefT& brief) {
  if (brief.table_schema.empty()) return {};
  GRIDFOLD_ASSIGN(const TableSchema assumed, decode_schema(brief.table_schema));
  for (const StoredTable& table : store.tables()) {
    if (table.schema.name != assumed.name) continue;
    const Result<TableSchema> both = united(table.schema, assumed);
    if (!both) {
      return fail(both.error().code,
                  "{} as on other nodes; on the node that is wrong, run gridfold drop {} and import its files again",
                  both.error().message, assumed.name);
    }
    if (both->values.size() != assumed.values.size() && brief.mandate.empty()) {
      return fail(Errc::unknown_name, "table {} gained columns while the job was planned; ask again", assumed.name);
    }
  }
  return {};
}

// Pins what `brief` lets the node of this name show. The table's `kind` is as it is stored, whatever the owner says.
Result<std::shared_ptr<const Snapshot>> pin_in_scope(const wire::BriefT& brief, std::string_view node, TableKind kind,
                                                     const Scan& scan, const PinScan& pin) {
  const bool has_period = brief.period.size() == 2 && kind != TableKind::text;
  const TimeWindow period =
      has_period ? TimeWindow{brief.period[0], brief.period[1]} : TimeWindow{INT64_MIN, INT64_MAX};
  if (!is_of_standing_job(kind) || brief.all_results) return has_period ? pin_windowed(pin, scan, {period}) : pin(scan);
  std::vector<TimeWindow> windows;
  for (const wire::NodeClaimT& claim : brief.claims) {
    const TimeWindow both{std::max(claim.first, period.first), std::min(claim.end, period.end)};
    const bool is_in_order = windows.empty() || both.first >= windows.back().end;
    if (claim.node == node && both.first < both.end && is_in_order) windows.push_back(both);
  }
  return pin_windowed(pin, scan, std::move(windows));
}

Result<std::shared_ptr<const Snapshot>> pin_stand_in(const CopyBook& copies, const wire::BriefT& brief,
                                                     const Scan& scan) {
  Deletions deleted;
  for (const wire::EncodedDeletionT& entry : brief.deleted_since) {
    GRIDFOLD_ASSIGN(deleted[entry.number], decode_deletion(entry.deletion));
  }
  const NodeId origin{brief.stand_in};
  const auto notary = copies.notary();
  const std::string name = notary ? notary->seats().name_of(notary->seats().seat_of(origin)) : "";
  const std::vector<TableSchema> kept = copies.kept_schemas();
  const auto table = std::ranges::find(kept, scan.table, &TableSchema::name);
  return pin_in_scope(brief, name, table != kept.end() ? table->kind : TableKind::readings, scan,
                      [&](const Scan& wanted) { return copies.pin(origin, wanted, deleted); });
}

}  // namespace

void cut_into_tasks(PinnedStage& pinned) {
  std::vector<std::size_t> cached;
  std::vector<std::size_t> unread;
  for (std::size_t place = 0; place < pinned.snapshot->splits().size(); ++place) {
    (pinned.cache && pinned.cache->has(place) ? cached : unread).push_back(place);
  }
  add_tasks(pinned, cached, true);
  add_tasks(pinned, unread, false);
}

std::vector<TaskStep> mapping_steps(std::vector<Split> splits) {
  std::vector<TaskStep> steps;
  steps.reserve(splits.size());
  for (Split& split : splits) {
    steps.emplace_back([split = std::move(split)](ChargedFold& output) { return output.map(split); });
  }
  return steps;
}

Result<std::vector<Split>> PinnedStage::read(std::uint32_t task, const ChargedFold* reader) const {
  if (!snapshot) return std::vector<Split>(1);
  std::vector<Split> splits;
  for (const std::size_t place : task_splits[task]) {
    if (reader != nullptr && !reader->may_need(snapshot->bounds(place))) continue;
    GRIDFOLD_ASSIGN(splits.emplace_back(), snapshot->read(place));
  }
  return splits;
}

std::vector<SplitSize> PinnedStage::splits_of(std::uint32_t task) const {
  std::vector<SplitSize> splits;
  for (const std::size_t place : task_splits[task]) splits.push_back(snapshot->splits()[place]);
  return splits;
}

Result<std::vector<TaskStep>> PinnedStage::steps_of(std::uint32_t task, const ChargedFold& output) const {
  if (!cache) return read(task, &output).map(mapping_steps);
  std::vector<TaskStep> steps;
  for (const std::size_t place : task_splits[task]) {
    if (tasks[task].cached) {
      steps.emplace_back([this, place](ChargedFold& into) { return cache->add_found(place, into); });
    } else {
      GRIDFOLD_ASSIGN(Split split, snapshot->read(place));
      steps.emplace_back([this, place, split = std::move(split)](ChargedFold& into) {
        return cache->map_and_keep(place, split, into);
      });
    }
  }
  return steps;
}

Result<PinnedStage> pin_stage(Store& store, const CopyBook& copies, ProgramHost& programs, const wire::BriefT& brief,
                              std::shared_ptr<const Stage> loaded, PartialCache* cache) {
  PinnedStage pinned{.stage = std::move(loaded)};
  const JobKind* kind = find_kind(brief.kind).value_or(nullptr);
  if (kind == nullptr) return fail(Errc::unsupported, "{} jobs need a newer gridfold on this node", brief.kind);
  if (!pinned.stage) {
    GRIDFOLD_ASSIGN(pinned.stage, load_plan(*kind, brief.plan, programs));
  }
  if (kind->tasks_without_input != nullptr) {
    pinned.tasks.assign(kind->tasks_without_input(*pinned.stage), {.bytes = kSplitOverheadBytes});
    return pinned;
  }
  const Scan& scan = pinned.stage->scan();
  GRIDFOLD_TRY(check_named_table(brief, scan));
  if (brief.stand_in != 0) {
    GRIDFOLD_ASSIGN(pinned.snapshot, pin_stand_in(copies, brief, scan));
    cut_into_tasks(pinned);
    return pinned;
  }
  GRIDFOLD_TRY(copies.check_whole(store, scan.table));
  GRIDFOLD_TRY(check_assumed_schema(store, brief));
  const TableKind stored_as = store.table(scan.table).value_or(StoredTable()).schema.kind;
  GRIDFOLD_ASSIGN(pinned.snapshot,
                  pin_in_scope(brief, store.node_name(), stored_as, scan, std::bind_front(&Store::pin, &store)));
  pinned.mobility.stays = copies.never_exports(scan.table) && pinned.snapshot->version().is_held();
  if (cache != nullptr) open_cache(pinned, *cache, brief);
  cut_into_tasks(pinned);
  mark_kept_tasks(pinned, copies.progress(scan.table));
  return pinned;
}

}  // namespace gridfold
