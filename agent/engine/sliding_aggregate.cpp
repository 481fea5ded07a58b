#include "agent/engine/sliding_aggregate.hpp"

#include <algorithm>

namespace gridfold::engine {
namespace {

// A long front keeps a state for each chunk of rows, and one for each row only of the chunk that is leaving.
constexpr std::uint32_t kChunkRows = 1024;

// The accumulator's groups.
constexpr std::uint32_t kBackState = 0;
constexpr std::uint32_t kResultState = 1;
constexpr std::uint32_t kFirstRowState = 2;
constexpr std::uint32_t kFirstChunkState = kFirstRowState + kChunkRows;  // Each is of all the later chunks.

}  // namespace

SlidingAggregate::SlidingAggregate(const Aggregate& aggregate, Tape& tape, std::vector<std::uint32_t> arguments)
    : states_(aggregate.make()), tape_(tape), arguments_(std::move(arguments)) {
  states_->resize(kFirstRowState);
}

Result<> SlidingAggregate::append_result(RowSpan frame, Column& out) {
  if (frame.begin < frame_.begin || frame.end < frame_.end || frame.begin >= frame_.end) {
    frame_ = front_ = {frame.begin, frame.begin};
    states_->clear(kBackState);
  }
  while (frame_.end < frame.end) add_row(kBackState, frame_.end++);
  frame_.begin = frame.begin;
  if (frame.begin > front_.end) cut_at_end(frame.begin);
  states_->clear(kResultState);
  if (frame.begin < front_.end) states_->combine(kResultState, state_from(frame.begin));
  states_->combine(kResultState, kBackState);
  return states_->finish({&kResultState, 1}, out);
}

void SlidingAggregate::add_row(std::uint32_t state, std::uint64_t row) {
  cells_.clear();
  for (const std::uint32_t column : arguments_) cells_.push_back(tape_.cell(row, column));
  feeder_.feed(*states_, state, cells_);
}

RowSpan SlidingAggregate::chunk_rows(std::uint32_t chunk) const {
  const std::uint64_t begin = std::min(front_.begin + std::uint64_t{chunk} * kChunkRows, front_.end);
  return {begin, std::min(begin + kChunkRows, front_.end)};
}

void SlidingAggregate::cut_at_end(std::uint64_t begin) {
  front_ = {begin, frame_.end};
  open_chunk_.reset();
  states_->clear(kBackState);
  const auto later_chunks = static_cast<std::uint32_t>((front_.size() - 1) / kChunkRows);
  states_->resize(kFirstRowState + static_cast<std::uint32_t>(chunk_rows(0).size()) + later_chunks);
  for (std::uint32_t chunk = later_chunks; chunk-- > 0;) {
    const std::uint32_t state = kFirstChunkState + chunk;
    states_->clear(state);
    if (chunk + 1 < later_chunks) states_->combine(state, state + 1);
    const RowSpan rows = chunk_rows(chunk + 1);
    for (std::uint64_t row = rows.begin; row < rows.end; ++row) add_row(state, row);
  }
}

std::uint32_t SlidingAggregate::state_from(std::uint64_t row) {
  const auto chunk = static_cast<std::uint32_t>((row - front_.begin) / kChunkRows);
  const RowSpan rows = chunk_rows(chunk);
  const auto state_of = [&](std::uint64_t at) { return kFirstRowState + static_cast<std::uint32_t>(at - rows.begin); };
  if (std::exchange(open_chunk_, chunk) == chunk) return state_of(row);
  for (std::uint64_t at = rows.end; at-- > row;) {
    states_->clear(state_of(at));
    if (at + 1 < front_.end)
      states_->combine(state_of(at), at + 1 < rows.end ? state_of(at + 1) : kFirstChunkState + chunk);
    add_row(state_of(at), at);
  }
  return state_of(row);
}

}  // namespace gridfold::engine
