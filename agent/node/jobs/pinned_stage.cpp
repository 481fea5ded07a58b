#include "agent/node/jobs/pinned_stage.hpp"

#include "agent/kinds/kind.hpp"
#include "agent/worker/task_size.hpp"

namespace gridfold {
namespace {

// What a split costs to handle and to send however little is read of it. It also keeps every task's size above zero.
constexpr std::uint64_t kSplitOverheadBytes = 64;

void cut_into_tasks(PinnedStage& pinned) {
  const std::span<const SplitSize> splits = pinned.snapshot->splits();
  std::uint64_t total = 0;
  for (const SplitSize& split : splits) total += split.bytes + kSplitOverheadBytes;
  const std::uint64_t limit = task_bytes_for(total);
  for (std::size_t index = 0; index < splits.size(); ++index) {
    const std::uint64_t bytes = splits[index].bytes + kSplitOverheadBytes;
    if (pinned.tasks.empty() || pinned.tasks.back().bytes + bytes > limit) {
      pinned.tasks.emplace_back();
      pinned.first_splits.push_back(index);
    }
    pinned.tasks.back().bytes += bytes;
    pinned.tasks.back().rows += splits[index].rows;
  }
  pinned.first_splits.push_back(splits.size());
}

void mark_kept_tasks(PinnedStage& pinned, const copies::TableProgress& progress) {
  std::vector<NodeId>& keepers = pinned.mobility.keepers;
  for (const auto& [keeper, names] : progress.kept) {
    if (keepers.size() == Mobility::kMaxKeepers) return;
    const auto is_kept = [&kept = *names](const SplitSize& split) { return kept.contains(split.name); };
    for (std::uint32_t task = 0; task < pinned.tasks.size(); ++task) {
      if (!std::ranges::all_of(pinned.splits_of(task), is_kept)) continue;
      pinned.tasks[task].kept_by |= static_cast<std::uint8_t>(1U << keepers.size());
    }
    keepers.push_back(keeper);
  }
}

Result<> check_assumed_schema(const Store& store, ByteView assumed_bytes) {
  if (assumed_bytes.empty()) return {};
  GRIDFOLD_ASSIGN(const TableSchema assumed, decode_schema(assumed_bytes));
  for (const StoredTable& table : store.tables()) {
    if (table.schema.name != assumed.name) continue;
    const Result<TableSchema> both = united(table.schema, assumed);
    if (!both) {
      return fail(both.error().code,
                  "{} as on other nodes; on the node that is wrong, run gridfold drop {} and import its files again",
                  both.error().message, assumed.name);
    }
    if (both->values.size() != assumed.values.size()) {
      return fail(Errc::unknown_name, "table {} gained columns while the job was planned; ask again", assumed.name);
    }
  }
  return {};
}

}  // namespace

Result<std::vector<Split>> PinnedStage::read(std::uint32_t task, const ChargedFold* reader) const {
  if (!snapshot) return std::vector<Split>(1);
  std::vector<Split> splits;
  for (std::size_t index = first_splits[task]; index < first_splits[task + 1]; ++index) {
    if (reader != nullptr && !reader->may_need(snapshot->bounds(index))) continue;
    GRIDFOLD_ASSIGN(splits.emplace_back(), snapshot->read(index));
  }
  return splits;
}

Result<PinnedStage> pin_stage(Store& store, const CopyBook& copies, const wire::BriefT& brief,
                              std::shared_ptr<const Stage> loaded) {
  PinnedStage pinned{.stage = std::move(loaded)};
  const JobKind* kind = find_kind(brief.kind).value_or(nullptr);
  if (kind == nullptr) return fail(Errc::unsupported, "{} jobs need a newer gridfold on this node", brief.kind);
  if (!pinned.stage) {
    GRIDFOLD_ASSIGN(pinned.stage, kind->load(brief.plan));
  }
  if (kind->tasks_without_input != nullptr) {
    pinned.tasks.assign(kind->tasks_without_input(*pinned.stage), {.bytes = kSplitOverheadBytes});
    return pinned;
  }
  const Scan& scan = pinned.stage->scan();
  if (brief.stand_in != 0) {
    GRIDFOLD_ASSIGN(pinned.snapshot, copies.pin(NodeId{brief.stand_in}, scan));
    cut_into_tasks(pinned);
    return pinned;
  }
  GRIDFOLD_TRY(copies.check_whole(store, scan.table));
  GRIDFOLD_TRY(check_assumed_schema(store, brief.table_schema));
  GRIDFOLD_ASSIGN(pinned.snapshot, store.pin(scan));
  cut_into_tasks(pinned);
  pinned.mobility.stays = copies.never_exports(scan.table) && pinned.snapshot->version().is_held();
  mark_kept_tasks(pinned, copies.progress(scan.table));
  return pinned;
}

}  // namespace gridfold
