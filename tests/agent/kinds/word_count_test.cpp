#include <map>
#include <random>
#include <sstream>

#include "agent/engine/memory_budget.hpp"
#include "agent/kinds/kind.hpp"
#include "tests/support/support.hpp"

namespace gridfold {
namespace {

using test::must;
using Counts = std::vector<std::pair<std::string, std::int64_t>>;

const std::vector<TableSchema> kTables{{.name = "books", .kind = TableKind::text}, {.name = "readings"}};

Result<Planned> plan(const std::string& table) {
  return kWordCountKind.plan({.arguments = {&table, 1}, .tables = kTables});
}

Split split_of(const std::vector<std::string>& lines) {
  Column column{.type = Type::text};
  for (const std::string& line : lines) {
    column.codes.push_back(static_cast<std::uint32_t>(column.dictionary.size()));
    column.dictionary.push_back(line);
  }
  return {static_cast<std::uint32_t>(lines.size()), {encode_column(column)}};
}

// Each split is mapped on its own, and reaches the root in turn by `drain` and by `absorb`.
Counts count_words(const std::vector<std::vector<std::string>>& splits, std::uint64_t memory_bytes = 64'000'000) {
  MemoryBudget budget(memory_bytes, std::filesystem::temp_directory_path());
  const auto stage = must(kWordCountKind.load(must(plan("Books")).plan));
  const auto root = stage->make_fold(budget);
  bool by_wire = false;
  for (const auto& lines : splits) {
    auto fold = stage->make_fold(budget);
    must(fold->map(split_of(lines)));
    by_wire = !by_wire;
    must(by_wire ? fold->drain([&](const Bytes& piece) { return root->merge(piece); }) : root->absorb(std::move(fold)));
  }
  Counts counts;
  must(root->finish([&](const Batch& batch) {
    for (std::size_t row = 0; row < batch.rows(); ++row) {
      counts.emplace_back(batch.columns[0].text(row), batch.columns[1].integers[row]);
    }
    return Result<>();
  }));
  return counts;
}

}  // namespace

TEST_CASE("words end at ASCII white space and at nothing else") {
  CHECK(count_words({{"a b"}, {"b"}}) == Counts{{"b", 2}, {"a", 1}});
  CHECK(count_words({{"\xEF\xBB\xBFThe\tend,\fThe\r", "", "The"}}) == Counts{{"The", 3}, {"end,", 1}});
  CHECK(count_words({{"\xEF\xBB\xBF", "x\u3000y\u00A0z"}}) == Counts{{"x\u3000y\u00A0z", 1}});
  CHECK(count_words({}).empty());
}

TEST_CASE("random text gives the counts that a string stream gives") {
  for (std::uint32_t seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const std::string letters = std::string("aaaaaab\xE4\0", 9) + (seed % 2 == 0 ? " " : "  \t\r\f");
    std::vector<std::vector<std::string>> splits(3, std::vector<std::string>(random() % 60));
    std::map<std::string, std::int64_t> expected;
    for (auto& lines : splits) {
      for (std::string& line : lines) {
        line.resize(random() % 1500);
        for (char& letter : line) letter = letters[random() % letters.size()];
        std::istringstream words(line);
        for (std::string word; words >> word;) ++expected[word];
      }
    }
    const Counts counts = count_words(splits);
    CHECK((count_words(splits, 50'000) == counts));
    CHECK(counts.size() == expected.size());
    CHECK((std::map(counts.begin(), counts.end()) == expected));
  }
}

TEST_CASE("word count refuses what is not a text table") {
  CHECK_CONTAINS(test::must_fail(plan("readings")).message, "import --text");
  CHECK_CONTAINS(test::must_fail(plan("book")).message, "did you mean books?");
}

}  // namespace gridfold
