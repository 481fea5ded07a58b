#include "agent/store/sorter.hpp"

#include <algorithm>
#include <numeric>

#include "agent/columns/spill_codec.hpp"
#include "schema/limits.hpp"

namespace gridfold {
namespace {

// A merge holds one block of each sequence, so small blocks let one pass merge some forty million rows.
constexpr std::size_t kBlockCells = 8192;
constexpr std::size_t kBlockTextBytes = 65536;
constexpr Capacity kPiece{.rows = 1U << 18, .text_bytes = 2U << 20};

Capacity block_capacity(const Rows& rows) { return {kBlockCells / rows.columns.size(), kBlockTextBytes}; }

using Place = std::tuple<std::string_view, std::int64_t, std::int64_t>;  // Series, time and origin.

Place place_of(const Rows& rows, std::size_t row) { return {rows.series(row), rows.time(row), rows.origin(row)}; }

// A counting sort by series. Each series is then nearly always in order of time already.
std::vector<std::uint32_t> sorted_order(const Rows& rows) {
  const Column& series = rows.columns[Rows::kSeries];
  const std::vector<std::uint32_t> ranks = ranks_of(series.dictionary);
  std::vector<std::uint32_t> next(ranks.size() + 1);
  std::vector<std::uint8_t> disordered(ranks.size());
  const auto moment = [&rows](std::uint32_t row) { return std::pair(rows.time(row), rows.origin(row)); };
  for (const std::uint32_t code : series.codes) ++next[ranks[code] + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());

  const std::vector<std::uint32_t> begins = next;
  std::vector<std::uint32_t> order(rows.size());
  for (std::uint32_t row = 0; row < order.size(); ++row) {
    const std::uint32_t rank = ranks[series.codes[row]];
    const std::uint32_t place = next[rank]++;
    order[place] = row;
    if (place > begins[rank] && moment(row) < moment(order[place - 1])) disordered[rank] = 1;
  }
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    if (disordered[rank] != 0) std::ranges::sort(order.data() + begins[rank], order.data() + next[rank], {}, moment);
  }
  return order;
}

}  // namespace

// Walks one sequence, holding one block of it.
class Sorter::Cursor {
 public:
  Cursor(const Spool& spool, const Sequence& sequence, std::size_t columns = Rows::kFirstValue + kMaxColumns)
      : spool_(&spool), offset_(sequence.begin), end_(sequence.end), columns_(columns) {}

  [[nodiscard]] const Rows& block() const { return block_; }
  [[nodiscard]] std::size_t row() const { return row_; }
  [[nodiscard]] bool done() const { return row_ == block_.size(); }
  [[nodiscard]] bool comes_after(const Cursor& other) const { return place_ > other.place_; }

  // Where the rows of the current series end, or sooner those that come before the row of `rival`.
  [[nodiscard]] std::size_t stop_before(const Cursor* rival) const {
    if (rival == nullptr || std::get<0>(rival->place_) != std::get<0>(place_)) return run_end_;
    const std::pair limit(std::get<1>(rival->place_), std::get<2>(rival->place_));
    std::size_t stop = row_ + 1;
    while (stop < run_end_ && std::pair(block_.time(stop), block_.origin(stop)) < limit) ++stop;
    return stop;
  }

  // Moving to the end of the block loads the next one. A new cursor is at the end of an empty block.
  [[nodiscard]] Result<> move_to(std::size_t row) {
    row_ = row;
    if (done() && offset_ < end_) GRIDFOLD_TRY(load());
    if (done()) return {};
    if (row_ >= run_end_) run_end_ = block_.run_end(row_);
    place_ = {block_.series(row_), block_.time(row_), columns_ > Rows::kOrigin ? block_.origin(row_) : 0};
    return {};
  }

 private:
  [[nodiscard]] Result<> load() {
    row_ = run_end_ = 0;
    GRIDFOLD_ASSIGN(block_.columns, read_spilled(*spool_, offset_, columns_));
    return {};
  }

  const Spool* spool_;
  std::uint64_t offset_;
  std::uint64_t end_;
  std::size_t columns_;
  Rows block_;
  std::size_t row_ = 0;
  std::size_t run_end_ = 0;
  Place place_;
};

Result<> Sorter::add(const Rows& rows) {
  if (rows.size() == 0) return {};
  const std::vector<std::uint32_t> order = sorted_order(rows);
  const bool follows_on = !sequences_.empty() && place_of(rows, order.front()) >= Place(last_);
  if (!follows_on) sequences_.push_back({.begin = spool_.size()});
  last_ = place_of(rows, order.back());

  Rows block;
  for (const Column& column : std::span(rows.columns).subspan(Rows::kFirstValue)) {
    block.columns.push_back({.type = column.type});
  }
  Rows slice = block;
  for (std::span<const std::uint32_t> rest = order; !rest.empty(); rest = rest.subspan(slice.size())) {
    slice.gather(rows, rest.first(std::min(rest.size(), block_capacity(block).rows)));
    GRIDFOLD_TRY(write(block, slice, 0, slice.size(), sequences_.back()));
  }
  return flush(block, sequences_.back());
}

Result<> Sorter::write(Rows& block, const Rows& rows, std::size_t begin, std::size_t end, Sequence& sequence) {
  const Capacity capacity = block_capacity(block);
  while (begin < end) {
    begin = block.fill(rows, begin, end, capacity);
    if (block.is_full(capacity)) GRIDFOLD_TRY(flush(block, sequence));
  }
  return {};
}

Result<> Sorter::flush(Rows& block, Sequence& sequence) {
  if (block.size() == 0) return {};
  GRIDFOLD_TRY(spill_columns(block.columns, spool_));
  sequence.end = spool_.size();
  const std::size_t bytes = block.columns.size() * (sizeof(Column) + block.size() * 9) + block.text_bytes();
  sequence.block_bytes = std::max(sequence.block_bytes, bytes);
  block.clear();
  return {};
}

Result<> Sorter::for_each_piece(const std::function<Result<>(const Rows& keys)>& visit) const {
  Rows piece;
  piece.columns.resize(Rows::kOrigin);
  for (const Sequence& sequence : sequences_) {
    Cursor cursor(spool_, sequence, piece.columns.size());
    GRIDFOLD_TRY(cursor.move_to(0));
    while (!cursor.done()) {
      piece.append(cursor.block(), 0, cursor.block().size());
      GRIDFOLD_TRY(cursor.move_to(cursor.block().size()));
      if (!cursor.done() && !piece.is_full(kPiece)) continue;
      GRIDFOLD_TRY(visit(piece));
      piece.clear();
    }
  }
  return {};
}

Result<> Sorter::merge(std::span<const Field> values, std::uint64_t memory_bytes, const RunSink& sink) {
  for (std::size_t first = 0;;) {
    std::size_t last = first;
    for (std::uint64_t held = 0; last < sequences_.size() && (held < memory_bytes || last < first + 2); ++last) {
      held += sequences_[last].block_bytes;
    }
    const std::span<const Sequence> group = std::span(sequences_).subspan(first, last - first);
    if (last == sequences_.size()) return merge_sequences(group, sink);

    Rows block(values);
    Sequence merged{.begin = spool_.size()};
    GRIDFOLD_TRY(merge_sequences(group, [&](const Rows& rows, std::size_t begin, std::size_t end) {
      return write(block, rows, begin, end, merged);
    }));
    GRIDFOLD_TRY(flush(block, merged));
    sequences_.push_back(merged);
    first = last;
  }
}

Result<> Sorter::merge_sequences(std::span<const Sequence> sequences, const RunSink& sink) const {
  std::vector<Cursor> cursors;
  std::vector<Cursor*> heap;
  cursors.reserve(sequences.size());
  for (const Sequence& sequence : sequences) {
    heap.push_back(&cursors.emplace_back(spool_, sequence));
    GRIDFOLD_TRY(heap.back()->move_to(0));
  }
  const auto later = [](const Cursor* a, const Cursor* b) { return a->comes_after(*b); };
  std::ranges::make_heap(heap, later);
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, later);
    Cursor& least = *heap.back();
    const std::size_t stop = least.stop_before(heap.size() > 1 ? heap.front() : nullptr);
    GRIDFOLD_TRY(sink(least.block(), least.row(), stop));
    GRIDFOLD_TRY(least.move_to(stop));
    if (least.done()) {
      heap.pop_back();
    } else {
      std::ranges::push_heap(heap, later);
    }
  }
  return {};
}

}  // namespace gridfold
