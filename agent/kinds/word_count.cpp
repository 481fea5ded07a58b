// `wordcount`: how often each word occurs in a text table, the most frequent first.
#include <algorithm>

#include "agent/engine/piece.hpp"
#include "agent/kinds/kind.hpp"
#include "agent/kinds/word_table.hpp"
#include "schema/letter_case.hpp"
#include "schema/limits.hpp"
#include "schema/text.hpp"
#include "schema/wire.hpp"
#include "schema/word_count_generated.h"

namespace gridfold {
namespace {

constexpr std::array kTypes{Type::text, Type::integer};
constexpr std::size_t kStretchBytes = 32 << 10;  // Lines are counted this much at a time, which stays in the cache.
constexpr std::size_t kBatchBytes = kMaxPieceBytes / 16;
constexpr std::size_t kBatchRows = kMaxSplitRows / 4;

Result<> emit_batches(std::span<const WordCount> entries, const BatchSink& sink) {
  while (!entries.empty()) {
    Batch batch{{{.type = Type::text}, {.type = Type::integer}}};
    Column& words = batch.columns[0];
    for (; !entries.empty() && words.size() < kBatchRows; entries = entries.subspan(1)) {
      const WordCount& entry = entries.front();
      if (batch.rows() > 0 && words.dictionary.bytes.size() + entry.word.size() > kBatchBytes) break;
      words.codes.push_back(static_cast<std::uint32_t>(words.dictionary.size()));
      words.dictionary.push_back(entry.word);
      batch.columns[1].integers.push_back(static_cast<std::int64_t>(entry.count));
    }
    GRIDFOLD_TRY(sink(batch));
  }
  return {};
}

class WordCountFold final : public Fold {
 public:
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
    }
    return {};
  }

  Result<> merge(ByteView piece) override {
    GRIDFOLD_ASSIGN(const Batch batch, engine::decode_piece(piece, kTypes));
    const Column& words = batch.columns[0];
    const Column& counts = batch.columns[1];
    for (std::size_t row = 0; row < words.size(); ++row) {
      if (!words.is_null(row)) table_.add(words.text(row), static_cast<std::uint64_t>(counts.integers[row]));
    }
    return {};
  }

  Result<> absorb(std::unique_ptr<Fold> other) override {
    for (const auto& [word, count] : static_cast<WordCountFold&>(*other).table_.entries()) table_.add(word, count);
    return {};
  }

  Result<> drain(const PieceSink& sink) override {
    const WordTable table = std::exchange(table_, {});
    std::vector<WordCount> entries = table.entries();
    std::ranges::sort(entries, {}, &WordCount::word);  // Neighbours then share their beginnings, which compresses.
    return emit_batches(entries, [&](const Batch& batch) { return engine::encode_pieces(batch, sink); });
  }

  Result<> finish(const BatchSink& sink) override {
    std::vector<WordCount> entries = table_.entries();
    std::ranges::sort(entries, [](const WordCount& a, const WordCount& b) {
      return a.count != b.count ? a.count > b.count : a.word < b.word;
    });
    return emit_batches(entries, sink);
  }

  [[nodiscard]] std::uint64_t memory_bytes() const override { return table_.memory_bytes(); }

 private:
  WordTable table_;
};

class WordCountStage final : public Stage {
 public:
  explicit WordCountStage(std::string table)
      : scan_{.table = std::move(table), .columns = {{std::string(kLineColumn), Type::text}}} {}

  [[nodiscard]] const Scan& scan() const override { return scan_; }
  [[nodiscard]] const std::vector<Field>& result_fields() const override { return fields_; }
  [[nodiscard]] PartialShape partial_shape() const override { return {{kTypes.begin(), kTypes.end()}, 1}; }
  [[nodiscard]] std::unique_ptr<Fold> make_fold() const override { return std::make_unique<WordCountFold>(); }

 private:
  Scan scan_;
  std::vector<Field> fields_{{"word", Type::text}, {"count", Type::integer}};
};

Result<Planned> plan(const PlanRequest& request) {
  if (request.arguments.size() != 1)
    return fail(Errc::usage, "wordcount takes one table: gridfold run wordcount TABLE");
  const std::string name = lower_case(request.arguments[0]);
  std::vector<std::string> names;
  for (const TableSchema& table : request.tables) {
    names.push_back(table.name);
    if (table.name != name) continue;
    if (table.kind == TableKind::text) return Planned{pack(wire::WordCountPlanT{.table_name = name}), table.zone};
    return fail(Errc::bad_input, "table {} holds readings; wordcount needs a table made by import --text", name);
  }
  return fail(Errc::unknown_name, "there is no table {}; {}", name, suggest(name, names, "tables"));
}

Result<std::unique_ptr<const Stage>> load(ByteView plan) {
  GRIDFOLD_ASSIGN(auto unpacked, unpack<wire::WordCountPlanT>(plan, "a word count's plan"));
  return std::make_unique<WordCountStage>(std::move(unpacked.table_name));
}

}  // namespace

const JobKind kWordCountKind{"wordcount", plan, load};

}  // namespace gridfold
