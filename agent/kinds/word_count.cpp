// `wordcount`: how often each word occurs in a text table, the most frequent first.
#include <algorithm>

#include "agent/engine/piece.hpp"
#include "agent/engine/row_sorter.hpp"
#include "agent/kinds/kind.hpp"
#include "agent/kinds/word_table.hpp"
#include "schema/wire.hpp"
#include "schema/word_count_generated.h"

namespace gridfold {
namespace {

constexpr std::array kTypes{Type::text, Type::integer};
constexpr std::size_t kStretchBytes = 32 << 10;  // Lines are counted this much at a time, which stays in the cache.

void append_count(Batch& batch, const WordCount& entry) {
  append(batch.columns[0], entry.word);
  append(batch.columns[1], static_cast<std::int64_t>(entry.count));
}

// Words are counted in a table. In the end, or when it outgrows the memory cap, they pass to a sorter.
class WordCountFold final : public Fold {
 public:
  explicit WordCountFold(MemoryBudget& budget) : budget_(budget), charge_(budget) {}

  [[nodiscard]] bool is_summary() const override { return true; }

  Result<> map(const Split& split) override {
    if (split.columns.size() != 1) return fail(Errc::corrupt, "a word count got a split of several columns");
    if (split.columns[0].empty()) return {};
    GRIDFOLD_ASSIGN(const Column lines, decode_column(split.columns[0]));
    if (lines.type != Type::text) return fail(Errc::corrupt, "a word count got a split that is not text");
    std::string stretch;
    for (std::size_t row = 0; row < lines.size(); ++row) {
      if (!lines.is_null(row)) stretch.append(lines.text(row)).push_back('\n');
      if (stretch.size() < kStretchBytes && row + 1 < lines.size()) continue;
      table_.add_text(stretch);
      stretch.clear();
      GRIDFOLD_TRY(keep_under_cap());
    }
    return {};
  }

  Result<> merge(ByteView piece) override {
    GRIDFOLD_ASSIGN(const Batch batch, engine::decode_piece(piece, kTypes));
    const Column& words = batch.columns[0];
    for (std::size_t row = 0; row < words.size(); ++row) {
      if (!words.is_null(row)) table_.add(words.text(row), static_cast<std::uint64_t>(batch.columns[1].integers[row]));
      GRIDFOLD_TRY(keep_under_cap());
    }
    return {};
  }

  Result<> absorb(std::unique_ptr<Fold> other) override {
    auto& that = static_cast<WordCountFold&>(*other);
    runs_.absorb(that.runs_);
    for (const auto& [word, count] : that.table_.entries()) {
      table_.add(word, count);
      GRIDFOLD_TRY(keep_under_cap());
    }
    return {};
  }

  // Neighbours share their beginnings, which compresses.
  Result<> drain(const PieceSink& sink) override {
    return give_by_word([&](const Batch& batch) { return engine::encode_pieces(batch, sink); });
  }

  Result<> finish(const BatchSink& sink) override {
    engine::RowSorter by_count(kTypes, {{.output = 1, .descending = true}, {.output = 0}}, budget_);
    const BatchSink add = [&](const Batch& batch) { return by_count.add(batch); };
    GRIDFOLD_TRY(runs_.empty() ? empty_table(Order::any, add) : give_by_word(add));
    return by_count.pour(sink);
  }

  [[nodiscard]] std::uint64_t bytes() const override { return charge_.bytes() + runs_.bytes(); }

 private:
  enum class Order : std::uint8_t { any, by_word };

  Result<> keep_under_cap() {
    charge_.set(table_.memory_bytes());
    return charge_.should_spill() ? spill() : Result<>();
  }

  Result<> spill() {
    return empty_table(Order::by_word,
                       [&](const Batch& batch) { return runs_.add(batch, engine::first_numbers(batch.rows())); });
  }

  Result<> empty_table(Order order, const BatchSink& sink) {
    Batch all = engine::empty_batch(kTypes);
    for (const WordCount& entry : table_.entries()) append_count(all, entry);
    table_ = {};
    const std::vector<std::uint32_t> rows = order == Order::any
                                                ? engine::first_numbers(all.rows())
                                                : engine::sorted_rows(all, engine::leading_keys(1), all.rows());
    for (engine::RowNumbers rest = rows; !rest.empty();) {
      GRIDFOLD_TRY(sink(engine::take_rows(all, kTypes.size(), engine::take_fitting(all, rest, engine::kBatchBytes))));
    }
    charge_.set(0);
    return {};
  }

  // Gives up each word once, in order.
  Result<> give_by_word(const BatchSink& sink) {
    if (runs_.empty()) return empty_table(Order::by_word, sink);
    GRIDFOLD_TRY(spill());
    GRIDFOLD_ASSIGN(const engine::StreamPtr spilled, runs_.merge());
    return spilled->pour([&](const Batch& counts) {
      const Column& words = counts.columns[0];
      Batch totals = engine::empty_batch(kTypes);
      for (std::size_t row = 0; row < words.size();) {
        WordCount total{words.text(row)};
        for (; row < words.size() && words.text(row) == total.word; ++row) {
          total.count += static_cast<std::uint64_t>(counts.columns[1].integers[row]);
        }
        append_count(totals, total);
      }
      return sink(totals);
    });
  }

  MemoryBudget& budget_;
  WordTable table_;
  MemoryCharge charge_;
  engine::SortedRuns runs_{engine::leading_keys(1), engine::SortedRuns::Ties::together, budget_};
};

class WordCountStage final : public Stage {
 public:
  explicit WordCountStage(std::string table)
      : scan_{.table = std::move(table), .columns = {{std::string(kLineColumn), Type::text}}} {}

  [[nodiscard]] const Scan& scan() const override { return scan_; }
  [[nodiscard]] const std::vector<Field>& result_fields() const override { return fields_; }
  [[nodiscard]] PartialShape partial_shape() const override { return {{kTypes.begin(), kTypes.end()}, 1}; }
  [[nodiscard]] std::unique_ptr<Fold> make_fold(MemoryBudget& budget) const override {
    return std::make_unique<WordCountFold>(budget);
  }

 private:
  Scan scan_;
  std::vector<Field> fields_{{"word", Type::text}, {"count", Type::integer}};
};

Result<Planned> plan(const PlanRequest& request) {
  if (request.arguments.size() != 1)
    return fail(Errc::usage, "wordcount takes one table: gridfold run wordcount TABLE");
  GRIDFOLD_ASSIGN(const TableSchema* table, find_table(request, request.arguments[0]));
  if (table->kind != TableKind::text) {
    return fail(Errc::bad_input, "table {} holds readings; wordcount needs a table made by import --text", table->name);
  }
  return Planned{pack(wire::WordCountPlanT{.table_name = table->name}), table->zone};
}

Result<std::unique_ptr<const Stage>> load(ByteView plan) {
  GRIDFOLD_ASSIGN(auto unpacked, unpack<wire::WordCountPlanT>(plan, "a word count's plan"));
  return std::make_unique<WordCountStage>(std::move(unpacked.table_name));
}

}  // namespace

const JobKind kWordCountKind{
    .name = "wordcount", .plan = plan, .load = load, .summary = "How often each word occurs in a text table"};

}  // namespace gridfold
