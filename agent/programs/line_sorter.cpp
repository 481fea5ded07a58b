#include "agent/programs/line_sorter.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace gridfold::programs {
namespace {

constexpr std::array kRunTypes{Type::text, Type::integer};
constexpr std::uint64_t kChargeStepBytes = 64 << 10;
constexpr std::uint64_t kGrowthFactor = 2;         // A buffer that grows is there twice while it is copied.
constexpr std::uint32_t kMaxAdoptedFiles = 8;      // Each stays open, with a buffer.
constexpr std::uint64_t kMaxHeldBytes = 1U << 30;  // Whatever the cap, so that offsets fit 32 bits.

constexpr std::ptrdiff_t kLookAhead = 16;  // Sorted entries point all over memory, so their records are fetched early.
constexpr std::size_t kHeadBytes = 7;
constexpr std::size_t kDeepestHead = 10 * kHeadBytes;  // Lines that agree so far are compared as text.

// Its first bytes, and last how many it has; one more than kHeadBytes stands for any more. Heads order as texts do.
std::uint64_t head_of(std::string_view text) {
  std::uint64_t head = std::min(text.size(), kHeadBytes + 1);
  for (std::size_t at = 0; at < std::min(text.size(), kHeadBytes); ++at) {
    head |= std::uint64_t{static_cast<std::uint8_t>(text[at])} << 8 * (kHeadBytes - at);
  }
  return head;
}

CountedLine counted_line(std::string_view record, std::uint32_t count) {
  return {static_cast<std::uint8_t>(record[0]), record.substr(1), count};
}

}  // namespace

std::string_view LineSorter::record(const Entry& entry) const {
  std::uint32_t size = 0;
  std::memcpy(&size, records_.data() + entry.begin, sizeof(size));
  return {records_.data() + entry.begin + sizeof(size), size};
}

Result<> LineSorter::add(const CountedLine& line) {
  const auto size = static_cast<std::uint32_t>(line.line.size() + 1);
  std::array<char, sizeof(size) + 1> front{};
  std::memcpy(front.data(), &size, sizeof(size));
  front.back() = static_cast<char>(line.reducer);
  entries_.push_back({.begin = static_cast<std::uint32_t>(records_.size()), .count = line.count});
  records_.append(front.data(), front.size()).append(line.line);
  return kGrowthFactor * held_bytes() < charge_.bytes() + kChargeStepBytes ? Result<>() : keep_under_cap();
}

// Past the first few, the other's runs are copied as one, since keeping them would keep a file open for every task.
Result<> LineSorter::absorb(LineSorter& other) {
  if (!other.runs_.empty()) {
    GRIDFOLD_TRY(other.spill());
    if (adopted_files_ + other.adopted_files_ < kMaxAdoptedFiles) {
      adopted_files_ += other.adopted_files_ + 1;
      runs_.absorb(other.runs_);
      return {};
    }
    GRIDFOLD_ASSIGN(const engine::StreamPtr merged, other.runs_.merge());
    return merged->pour([&](const Batch& rows) { return runs_.add(rows, engine::first_numbers(rows.rows())); });
  }
  for (const Entry& entry : other.entries_) GRIDFOLD_TRY(add(counted_line(other.record(entry), entry.count)));
  return {};
}

Result<> LineSorter::keep_under_cap() {
  charge_.set(kGrowthFactor * held_bytes());
  return charge_.should_spill() || held_bytes() > kMaxHeldBytes ? spill() : Result<>();
}

// As plain numbers, a few bytes at a time, and further only among ties, which spares most comparisons of texts.
void LineSorter::sort(std::span<Entry> entries, std::size_t depth) const {
  const auto rest = [&](const Entry& entry) { return record(entry).substr(depth); };
  if (depth == kDeepestHead) {
    std::ranges::sort(entries, {}, rest);
    return;
  }
  for (Entry& entry : entries) entry.head = head_of(rest(entry));
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.head < b.head; });
  for (std::size_t begin = 0, end = 0; begin < entries.size(); begin = end) {
    const std::uint64_t head = entries[begin].head;
    while (end < entries.size() && entries[end].head == head) ++end;
    if (end - begin > 1 && (head & 0xFF) > kHeadBytes) sort(entries.subspan(begin, end - begin), depth + kHeadBytes);
  }
}

template <class Take>
Result<> LineSorter::give_held(const Take& take) {
  sort(entries_, 0);
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    if (entries_.end() - entry > kLookAhead) __builtin_prefetch(records_.data() + entry[kLookAhead].begin);
    const std::string_view first = record(*entry);
    std::uint32_t count = 0;
    for (; entry != entries_.end() && count + entry->count <= kMaxRepeats && record(*entry) == first; ++entry) {
      count += entry->count;
    }
    GRIDFOLD_TRY(take(first, count));
  }
  return {};
}

Result<> LineSorter::spill() {
  Batch batch = engine::empty_batch(kRunTypes);
  const auto flush = [&] {
    const Batch full = std::exchange(batch, engine::empty_batch(kRunTypes));
    return runs_.add(full, engine::first_numbers(full.rows()));
  };
  GRIDFOLD_TRY(give_held([&](std::string_view text, std::uint32_t count) {
    append(batch.columns[0], text);
    append(batch.columns[1], std::int64_t{count});
    return engine::is_full(batch) ? flush() : Result<>();
  }));
  std::string().swap(records_);
  std::vector<Entry>().swap(entries_);
  charge_.set(0);
  return flush();
}

Result<> LineSorter::pour(const Sink& sink) {
  const auto give = [&](std::string_view text, std::uint32_t count) { return sink(counted_line(text, count)); };
  if (runs_.empty()) return give_held(give);
  GRIDFOLD_TRY(spill());
  GRIDFOLD_ASSIGN(const engine::StreamPtr merged, engine::SortedRuns(runs_).merge());
  return merged->pour([&](const Batch& rows) -> Result<> {
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      GRIDFOLD_TRY(give(rows.columns[0].text(row), static_cast<std::uint32_t>(rows.columns[1].integers[row])));
    }
    return {};
  });
}

}  // namespace gridfold::programs
