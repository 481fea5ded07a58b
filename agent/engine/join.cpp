// JOIN and UNION: walks two sorted sides together. The right one is on a tape, so its rows can be read many times.
#include <algorithm>

#include "agent/engine/steps.hpp"

namespace gridfold::engine {
namespace {

class JoinStream final : public BatchStream {
 public:
  JoinStream(const Join& join, const Step& step, StreamPtr left, std::unique_ptr<Tape> right,
             const Surroundings& surroundings)
      : join_(join),
        step_(step),
        types_(column_types(step.output_types())),
        input_(std::move(left)),
        right_(std::move(right)),
        go_on_(surroundings.go_on),
        evaluator_(step.program, surroundings.zone) {}

  Result<Batch> next() override {
    while (true) {
      GRIDFOLD_ASSIGN(const Batch pairs, next_pairs());
      GRIDFOLD_TRY(right_->status());
      if (pairs.rows() == 0) return Batch();
      GRIDFOLD_ASSIGN(const std::vector<std::uint32_t> kept, judge(pairs));
      if (!kept.empty()) return take_rows(pairs, pairs.columns.size(), kept);
      GRIDFOLD_TRY(go_on_());
    }
  }

 private:
  // How the keys of a right row stand to those of the left row at hand.
  int compare(std::uint64_t right_row) {
    for (std::uint32_t key = 0; key < join_.keys; ++key) {
      const int standing = right_->cell(right_row, key).compare({&left_.columns[key], left_row_});
      if (standing != 0) return standing;
    }
    return 0;
  }

  [[nodiscard]] bool has_null_key() const {
    return std::ranges::any_of(std::span(left_.columns).first(join_.keys),
                               [&](auto& key) { return key.is_null(left_row_); });
  }

  // A block of pairs with equal keys. In an outer join, each left row's are followed by that row alone.
  Result<Batch> next_pairs() {
    Batch pairs = empty_batch(types_);
    while (pairs.rows() < kBlockRows) {
      if (left_row_ == left_.rows()) {
        GRIDFOLD_ASSIGN(left_, input_->next());
        left_row_ = 0;
        if (left_.rows() == 0) break;
      }
      if (join_.appends) {
        append_pair(pairs, std::nullopt);
        ++left_row_;
        continue;
      }
      if (!partner_) {
        while (first_partner_ < right_->size() && compare(first_partner_) < 0) ++first_partner_;
        partner_ = has_null_key() ? right_->size() : first_partner_;
      }
      if (*partner_ < right_->size() && compare(*partner_) == 0) {
        append_pair(pairs, (*partner_)++);
        continue;
      }
      if (join_.outer) append_pair(pairs, std::nullopt);
      partner_.reset();
      ++left_row_;
    }
    while (join_.appends && pairs.rows() < kBlockRows && first_partner_ < right_->size()) {
      append_pair(pairs, first_partner_++);
    }
    return pairs;
  }

  void append_pair(Batch& pairs, std::optional<std::uint64_t> right_row) {
    Column* out = pairs.columns.data();
    for (std::size_t column = 0; column < join_.left.size(); ++column, ++out) {
      left_.rows() > 0 ? append_cell(*out, left_.columns[column], left_row_) : append_null(*out);
    }
    for (std::uint32_t column = 0; column < join_.right.size(); ++column, ++out) {
      right_row ? right_->cell(*right_row, column).append_to(*out) : append_null(*out);
    }
    right_row ? append(*out, static_cast<std::int64_t>(*right_row)) : append_null(*out);
  }

  // The pairs that pass the filters, and the left rows of which none did.
  Result<std::vector<std::uint32_t>> judge(const Batch& pairs) {
    const Column& right_rows = pairs.columns.back();
    std::int64_t* is_pair = is_pair_.write();
    for (std::size_t row = 0; row < pairs.rows(); ++row) is_pair[row] = right_rows.is_null(row) ? 0 : 1;
    const BatchSource source(pairs);
    evaluator_.start_block(source, 0);
    GRIDFOLD_ASSIGN(const std::optional<Mask> passed, evaluator_.filter(step_.filters, is_pair, passed_));
    std::vector<std::uint32_t> kept;
    for (std::uint32_t row = 0; row < pairs.rows(); ++row) {
      const bool passes = passed && (*passed)[row] != 0;
      if (passes || (is_pair[row] == 0 && !matched_)) kept.push_back(row);
      matched_ = passes || (matched_ && is_pair[row] != 0);
    }
    return kept;
  }

  const Join& join_;
  const Step& step_;
  std::vector<Type> types_;
  StreamPtr input_;
  std::unique_ptr<Tape> right_;
  const Checkpoint& go_on_;
  Evaluator evaluator_;

  Batch left_;
  std::size_t left_row_ = 0;
  std::uint64_t first_partner_ = 0;
  std::optional<std::uint64_t> partner_;  // The next right row to try with the left row at hand.
  bool matched_ = false;
  Lanes<std::int64_t> is_pair_;
  Lanes<std::int64_t> passed_;
};

}  // namespace

StreamPtr run_operation(const Join& join, const Step& step, StreamPtr input, Surroundings& surroundings) {
  auto right = std::move(surroundings.right_sides.front());
  surroundings.right_sides.pop_front();
  return std::make_unique<JoinStream>(join, step, std::move(input), std::move(right), surroundings);
}

}  // namespace gridfold::engine
