#include "agent/store/collector.hpp"

#include <cassert>
#include <exception>
#include <future>
#include <map>
#include <utility>

namespace gridfold {
namespace {

constexpr std::size_t kMaxWaitingBytes = 2 * kMaxDeliveryBytes;  // Then they are stored at once, and sources wait.
constexpr std::uint64_t kLiveMergeBytes = 4 * kMegabyte;
constexpr int kOriginBits = 40;  // In a shared commit, the bits above say whose row it is.

Result<WriteCounts> store_alone(Store& store, const Delivery& delivery) try {
  Writer writer(store);
  GRIDFOLD_TRY(writer.add(delivery.rows));
  return writer.commit(delivery.schema, {.merge_bytes = kLiveMergeBytes, .refuse = delivery.refuse});
} catch (const std::exception& error) {  // Such as for want of memory, which must not end the agent.
  return fail(Errc::io, "{}", error.what());
}

// All have one schema. Gives each one's counts.
Result<std::vector<WriteCounts>> store_together(Store& store, std::span<const Delivery> group) try {
  Rows all(group.front().schema.values);
  std::vector<WriteCounts> counts;
  for (const Delivery& delivery : group) {
    const std::size_t first = all.size();
    all.append(delivery.rows, 0, delivery.rows.size());
    const auto owner = static_cast<std::int64_t>(counts.size());
    for (std::int64_t& origin : std::span(all.columns[Rows::kOrigin].integers).subspan(first))
      origin |= owner << kOriginBits;
    counts.push_back({.added = delivery.rows.size()});
  }
  const auto on_overlap = [&](std::int64_t origin, RowOutcome outcome) -> Result<> {
    const auto owner = static_cast<std::size_t>(origin >> kOriginBits);
    if (outcome == RowOutcome::replaced && group[owner].refuse) return fail(Errc::conflict, "a reading has two values");
    counts[owner].added -= 1;
    counts[owner].count(outcome);
    return {};
  };
  Writer writer(store);
  GRIDFOLD_TRY(writer.add(all));
  GRIDFOLD_TRY(writer.commit(group.front().schema, {.merge_bytes = kLiveMergeBytes, .on_overlap = on_overlap}));
  return counts;
} catch (const std::exception& error) {
  return fail(Errc::io, "{}", error.what());
}

// Where a shared commit fails, each is tried alone, so that the refusal reaches only those whom it concerns.
void store_group(Store& store, std::span<const Delivery> group) {
  const auto shared = group.size() > 1 ? store_together(store, group) : fail(Errc::usage, "nothing to share");
  for (std::size_t i = 0; i < group.size(); ++i) group[i].done(shared ? (*shared)[i] : store_alone(store, group[i]));
}

// Deliveries to one table keep their order, since the later value wins.
void store_all(Store& store, std::vector<Delivery> deliveries) {
  std::map<std::string, std::vector<Delivery>> groups;  // By table.
  for (Delivery& delivery : deliveries) {
    std::vector<Delivery>& group = groups[delivery.schema.name];
    if (!group.empty() && group.front().schema != delivery.schema) store_group(store, std::exchange(group, {}));
    group.push_back(std::move(delivery));
  }
  for (const auto& [table, group] : groups) store_group(store, group);
}

}  // namespace

std::size_t size_in_memory(const Rows& rows) {
  return rows.columns.size() * (sizeof(Column) + rows.size() * sizeof(double)) + rows.text_bytes();
}

Collector::Collector(Store& store) : store_(store), thread_([this] { run(); }) {}

Collector::~Collector() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Collector::submit(Delivery delivery) {
  const std::size_t bytes = size_in_memory(delivery.rows);
  assert(bytes <= kMaxDeliveryBytes);
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return waiting_bytes_ < kMaxWaitingBytes; });
  waiting_bytes_ += bytes;
  const Duration patience = waiting_bytes_ < kMaxWaitingBytes ? delivery.patience : Duration{};
  const Instant due = std::chrono::steady_clock::now() + patience;
  waiting_.push_back(std::move(delivery));
  if (due >= due_) return;
  due_ = due;
  changed_.notify_all();
}

Result<WriteCounts> Collector::deliver(Delivery delivery) {
  const auto promise = std::make_shared<std::promise<Result<WriteCounts>>>();
  std::future<Result<WriteCounts>> outcome = promise->get_future();
  delivery.done = [promise](Result<WriteCounts> counts) { promise->set_value(std::move(counts)); };
  submit(std::move(delivery));
  return outcome.get();
}

void Collector::run() {
  std::unique_lock lock(mutex_);
  while (!stopping_ || !waiting_.empty()) {
    if (waiting_.empty()) {
      changed_.wait(lock);
    } else if (!stopping_ && std::chrono::steady_clock::now() < due_) {
      changed_.wait_until(lock, Instant(due_));  // A copy, since it changes meanwhile.
    } else {
      std::vector<Delivery> taken = std::exchange(waiting_, {});
      waiting_bytes_ = 0;
      due_ = kNever;
      changed_.notify_all();
      lock.unlock();
      store_all(store_, std::move(taken));
      lock.lock();
    }
  }
}

}  // namespace gridfold
