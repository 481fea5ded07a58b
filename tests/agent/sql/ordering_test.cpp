// Sorting, merging and grouping, beside the standard library's, on keys in every kind of order.
#include <algorithm>
#include <array>
#include <random>

#include "agent/columns/append.hpp"
#include "agent/engine/group_table.hpp"
#include "agent/engine/sorted_runs.hpp"
#include "agent/engine/source.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

using namespace engine;

constexpr std::array kOrderedTypes{Type::text, Type::integer, Type::real};

// Its values rise, cycle or are random, come in runs or not, and are spread narrowly or over all 64 bits.
Column patterned_column(Type type, std::size_t rows, std::mt19937_64& random) {
  const std::uint64_t pattern = random() % 3;
  const std::uint64_t run = random() % 2 == 0 ? 1 : 1 + random() % 200;
  const std::uint64_t distinct = 1 + random() % (random() % 2 == 0 ? 30 : 3000);
  const std::uint64_t spread = random() % 2 == 0 ? 1 : random() >> random() % 64;
  const bool nullable = random() % 3 == 0;
  Column column{.type = type};
  for (std::uint64_t row = 0, number = 0; row < rows; ++row) {
    if (row % run == 0) number = pattern == 0 ? row / run : (pattern == 1 ? row / run : random()) % distinct;
    const auto value = static_cast<std::int64_t>(number * spread);
    if (nullable && number % 7 == 5) {
      append_null(column);
    } else if (type == Type::text) {
      append(column, fmt::format("{:06}", value));
    } else {
      type == Type::real ? append(column, static_cast<double>(value) / 8) : append(column, value);
    }
  }
  return column;
}

Batch patterned_batch(std::size_t rows, std::mt19937_64& random) {
  Batch batch;
  for (std::uint64_t left = 1 + random() % 3; left > 0; --left) {
    batch.columns.push_back(patterned_column(kOrderedTypes.at(static_cast<std::size_t>(random() % 3)), rows, random));
  }
  return batch;
}

std::vector<std::uint32_t> in_order(const Batch& batch, std::span<const SortKey> order) {
  std::vector<std::uint32_t> rows = first_numbers(batch.rows());
  std::ranges::stable_sort(rows, [&](auto a, auto b) { return compare_rows(batch, a, batch, b, order) < 0; });
  return rows;
}

bool has_rows(const Batch& got, const Batch& all, RowNumbers rows) {
  const std::vector<SortKey> keys = leading_keys(all.columns.size());
  const auto is_same = [&](std::uint32_t row, std::uint32_t of_all) {
    return compare_rows(got, row, all, of_all, keys) == 0;
  };
  return std::ranges::equal(first_numbers(got.rows()), rows, is_same);
}

}  // namespace

TEST_CASE("rows sort as a stable sort has them") {
  for (std::uint32_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const Batch batch = patterned_batch(1500, random);
    std::vector<SortKey> order = leading_keys(batch.columns.size());
    for (SortKey& key : order) key = {key.output, random() % 2 == 0, random() % 2 == 0};
    std::vector<std::uint32_t> wanted = in_order(batch, order);
    if (seed % 2 == 0) wanted.resize(static_cast<std::size_t>(1 + random() % batch.rows()));
    CHECK(sorted_rows(batch, order, wanted.size()) == wanted);
  }
}

TEST_CASE("sorted runs merge into one, and can keep ties in one batch") {
  const Scratch folder;
  MemoryBudget budget(2'000'000, folder.path());
  for (std::uint32_t seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const Batch all = patterned_batch(12'000, random);
    const std::vector<SortKey> order = leading_keys(all.columns.size());
    const bool together = seed % 2 == 0;
    SortedRuns runs(order, together ? SortedRuns::Ties::together : SortedRuns::Ties::anywhere, budget);
    const std::vector<std::uint32_t> sorted = in_order(all, order);
    std::vector<std::vector<std::uint32_t>> dealt(static_cast<std::size_t>(2 + random() % 20));
    for (const std::uint32_t row : sorted) dealt[row * dealt.size() / all.rows()].push_back(row);
    for (const std::vector<std::uint32_t>& rows : dealt) must(runs.add(all, rows));

    Batch merged;
    must(must(runs.merge())->pour([&](const Batch& batch) {
      if (together && merged.rows() > 0) CHECK(compare_rows(merged, merged.rows() - 1, batch, 0, order) < 0);
      append_rows(merged, batch, 0, batch.rows());
      return Result<>();
    }));
    CHECK(has_rows(merged, all, sorted));
  }
}

TEST_CASE("each distinct key gets one group") {
  for (std::uint32_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const Batch all = patterned_batch(std::size_t{3} * kBlockRows, random);
    GroupTable table(types_of(all));
    std::vector<Vector> vectors(all.columns.size());
    std::vector<std::uint32_t> counted;
    std::vector<std::uint32_t> groups;
    for (std::uint32_t first = 0; first < all.rows(); first += kBlockRows) {
      std::vector<const Vector*> keys;
      for (const Column& column : all.columns) {
        read_rows(column, first, kBlockRows, vectors[keys.size()]);
        keys.push_back(&vectors[keys.size()]);
      }
      std::array<std::int64_t, kBlockRows> mask{};
      for (std::int64_t& counts : mask) counts = seed % 2 == 0 || random() % 2 == 0 ? 1 : 0;
      const GroupTable::Assignment found = must(table.assign(keys, kBlockRows, mask.data()));
      for (std::uint32_t row = 0, segment = 0; row < kBlockRows; ++row) {
        if (row == found.segments.ends[segment]) ++segment;
        if (mask[row] == 0) continue;
        counted.push_back(first + row);
        groups.push_back(found.groups[segment]);
      }
    }
    Batch of_rows;
    table.append_keys(groups, of_rows);
    CHECK(has_rows(of_rows, all, counted));

    Batch of_groups;
    table.append_keys(table.sorted_groups(), of_groups);
    const std::vector<SortKey> order = leading_keys(all.columns.size());
    const auto rises = [&](auto row) {
      return row == 0 || compare_rows(of_groups, row - 1, of_groups, row, order) < 0;
    };
    CHECK(std::ranges::all_of(first_numbers(of_groups.rows()), rises));
  }
}

}  // namespace gridfold::test
