#include "agent/engine/composite.hpp"

#include <algorithm>
#include <iterator>

namespace gridfold::engine {

Operator& CompositeOperator::add_part(std::unique_ptr<Operator> part) {
  const std::vector<Type> types = part->state_types();
  if (parts_.empty()) {
    std::copy_n(types.begin(), shared_keys_, std::back_inserter(types_));
    types_.push_back(Type::integer);
  }
  parts_.push_back({std::move(part), types_.size(), types.size() - shared_keys_});
  std::ranges::copy(std::span(types).subspan(shared_keys_), std::back_inserter(types_));
  return *parts_.back().state;
}

Batch CompositeOperator::widened(const Batch& state, std::size_t number) const {
  Batch wide = empty_batch(types_);
  std::copy_n(state.columns.data(), shared_keys_, wide.columns.data());
  wide.columns[shared_keys_].integers.assign(state.rows(), static_cast<std::int64_t>(number));
  std::ranges::copy(std::span(state.columns).subspan(shared_keys_), wide.columns.data() + parts_[number].first_column);
  for (Column& column : wide.columns) {
    if (column.size() == 0) append_null(column, state.rows());
  }
  return wide;
}

Result<> CompositeOperator::save(const BatchSink& sink) {
  const std::size_t most_rows = 1 + kBatchBytes / sizeof(double) / types_.size();
  for (std::size_t number = 0; number < parts_.size(); ++number) {
    GRIDFOLD_TRY(parts_[number].state->save([&](const Batch& state) -> Result<> {
      for (std::size_t first = 0; first < state.rows(); first += most_rows) {
        Batch some;
        append_rows(some, state, first, std::min(first + most_rows, state.rows()));
        GRIDFOLD_TRY(sink(widened(some, number)));
      }
      return {};
    }));
  }
  return {};
}

Result<> CompositeOperator::merge(const Batch& state) {
  if (state.rows() == 0) return {};
  const auto number = static_cast<std::uint64_t>(state.columns[shared_keys_].integers[0]);
  if (number >= parts_.size()) return fail(Errc::corrupt, "a partial result does not fit its query");
  const Part& part = parts_[static_cast<std::size_t>(number)];
  Batch own;
  std::copy_n(state.columns.begin(), shared_keys_, std::back_inserter(own.columns));
  std::copy_n(state.columns.data() + part.first_column, part.columns, std::back_inserter(own.columns));
  return part.state->merge(own);
}

Result<> CompositeOperator::absorb(Operator& other) {
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    GRIDFOLD_TRY(parts_[i].state->absorb(*static_cast<CompositeOperator&>(other).parts_[i].state));
  }
  return {};
}

std::uint64_t CompositeOperator::bytes() const {
  std::uint64_t bytes = 0;
  for (const Part& part : parts_) bytes += part.state->bytes();
  return bytes;
}

}  // namespace gridfold::engine
