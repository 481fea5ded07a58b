// A streaming job's fold: mapper and combiner for each task, and the reducers where all partials meet.
#include "agent/engine/columns.hpp"
#include "agent/programs/held_rows.hpp"
#include "agent/programs/line_program.hpp"
#include "agent/programs/program_fold.hpp"
#include "agent/programs/stream_mapper.hpp"

namespace gridfold::programs {
namespace {

constexpr std::string_view kFailedAttempts = "gridfold,failed attempts";

// Lines as the job's rows: a key, and a value that is NULL where the line has no tab.
class KeyValueRows {
 public:
  explicit KeyValueRows(BatchSink sink) : sink_(std::move(sink)) {}

  Result<> add(std::string_view line) {
    const std::string_view key = key_of(line);
    append(batch_.columns[0], key);
    key.size() < line.size() ? append(batch_.columns[1], line.substr(key.size() + 1)) : append_null(batch_.columns[1]);
    return engine::is_full(batch_) ? flush() : Result<>();
  }

  Result<> flush() {
    return batch_.rows() == 0 ? Result<>() : sink_(std::exchange(batch_, engine::empty_batch(kTypes)));
  }

 private:
  static constexpr std::array kTypes{Type::text, Type::text};

  BatchSink sink_;
  Batch batch_ = engine::empty_batch(kTypes);
};

class StreamFold final : public ProgramFold {
 public:
  using ProgramFold::ProgramFold;

  Result<> map_task(std::span<const Split> splits, const Checkpoint& go_on) override {
    ++parts_;
    return attempt([&]() -> Result<> {
      ShufflePtr output = make_shuffle();
      GRIDFOLD_TRY(run_mapper(job_, splits, *output, go_on));
      if (!job_.plan.combiner.empty()) GRIDFOLD_TRY(combine(output, go_on));
      return shuffle_->absorb(*output);
    });
  }

  Result<> merge(ByteView piece) override {
    ++parts_;
    return shuffle_->merge(piece);
  }

  Result<> absorb(std::unique_ptr<Fold> other) override {
    auto& that = static_cast<StreamFold&>(*other);
    parts_ += that.parts_;
    return shuffle_->absorb(*that.shuffle_);
  }

  // A combiner may run any number of times, so a node that only merges for others can do without it.
  Result<> drain(const PieceSink& sink) override {
    if (std::exchange(parts_, 0) > 1 && !job_.plan.combiner.empty() &&
        admit(job_.host, stream_program(job_.plan, {StreamRole::combiner}))) {
      GRIDFOLD_TRY(attempt([&] { return combine(shuffle_, go_on_); }));
    }
    return std::exchange(shuffle_, make_shuffle())->encode(sink);
  }

  Result<> finish(const BatchSink& sink) override {
    if (job_.plan.reducer.empty()) return give_unreduced(sink);
    std::optional<HeldRows> result;
    GRIDFOLD_TRY(attempt([&] { return reduce(result.emplace(budget_)); }));
    return result->pour(sink);
  }

  [[nodiscard]] Counters counters() const override { return shuffle_->counters; }
  [[nodiscard]] std::uint64_t bytes() const override { return shuffle_->lines.bytes(); }

 private:
  using ShufflePtr = std::unique_ptr<LineShuffle>;

  [[nodiscard]] ShufflePtr make_shuffle() const { return std::make_unique<LineShuffle>(job_.plan.reducers, budget_); }

  Result<> attempt(const std::function<Result<>()>& work) {
    GRIDFOLD_ASSIGN(const std::uint32_t failed, with_attempts(work));
    return failed == 0 ? Result<>() : add_counter(shuffle_->counters, kFailedAttempts, failed);
  }

  // Replaces `shuffle` only if the combiner succeeds.
  Result<> combine(ShufflePtr& shuffle, const Checkpoint& go_on) const {
    if (shuffle->lines.bytes() == 0) return {};
    ShufflePtr combined = make_shuffle();
    combined->counters = shuffle->counters;
    const auto take = [&](std::string_view line) { return combined->add(line); };
    GRIDFOLD_ASSIGN(const auto combiner, LineProgram::start(job_, {StreamRole::combiner}, take, go_on));
    GRIDFOLD_TRY(shuffle->lines.pour([&](const CountedLine& next) { return combiner->write(next.line, next.count); }));
    GRIDFOLD_TRY(combiner->finish(combined->counters));
    shuffle = std::move(combined);
    return {};
  }

  // Runs every reducer in turn, even one that gets no line.
  Result<> reduce(HeldRows& result) {
    KeyValueRows rows([&](const Batch& batch) { return result.add(batch); });
    const auto take = [&](std::string_view line) { return rows.add(line); };
    Counters counters = shuffle_->counters;
    std::unique_ptr<LineProgram> reducer;
    std::uint32_t started = 0;
    const auto go_to = [&](std::uint32_t number) -> Result<> {
      for (; started <= number; ++started) {
        if (reducer) GRIDFOLD_TRY(reducer->finish(counters));
        GRIDFOLD_ASSIGN(reducer, LineProgram::start(job_, {StreamRole::reducer, {}, started}, take, go_on_));
      }
      return {};
    };
    GRIDFOLD_TRY(shuffle_->lines.pour([&](const CountedLine& next) -> Result<> {
      GRIDFOLD_TRY(go_to(next.reducer));
      return reducer->write(next.line, next.count);
    }));
    GRIDFOLD_TRY(go_to(job_.plan.reducers - 1));
    GRIDFOLD_TRY(reducer->finish(counters));
    shuffle_->counters = std::move(counters);
    return rows.flush();
  }

  Result<> give_unreduced(const BatchSink& sink) {
    KeyValueRows rows(sink);
    const auto take = [&](std::string_view line) { return rows.add(line); };
    LineSplitter passages;
    GRIDFOLD_TRY(shuffle_->lines.pour([&](const CountedLine& next) -> Result<> {
      for (std::uint32_t given = 0; given < next.count; ++given) {
        GRIDFOLD_TRY(job_.plan.reducers > 0 ? take(next.line)
                                            : passages.add(next.line.substr(next.line.find('\t') + 1), take));
      }
      return {};
    }));
    return rows.flush();
  }

  ShufflePtr shuffle_ = make_shuffle();
  std::uint64_t parts_ = 0;  // Tasks and pieces since the last drain.
};

}  // namespace

std::unique_ptr<Fold> make_stream_fold(const ProgramJob& job, MemoryBudget& budget) {
  return std::make_unique<StreamFold>(job, budget);
}

}  // namespace gridfold::programs
