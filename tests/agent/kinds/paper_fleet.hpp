// Runs a kind over readings that are dealt to nodes and splits, in one thread, with every partial encoded.
#pragma once

#include <tuple>

#include "agent/kinds/kind.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {

// Of the table `t`, whose key is `meter` and whose value is `v`.
struct Reading {
  std::string meter;
  std::int64_t ts = 0;
  double v = 0;

  bool operator<(const Reading& other) const { return std::tie(meter, ts) < std::tie(other.meter, other.ts); }
};

struct Sheet {
  std::vector<Field> fields;
  Batch rows;

  [[nodiscard]] const Column& operator[](std::string_view name) const;
  [[nodiscard]] std::size_t size() const { return rows.rows(); }
};

struct PaperFleet {
  // Stretches of up to `longest` readings go to nodes at random, and each is a split.
  PaperFleet(std::vector<Reading> readings, std::size_t node_count, std::size_t longest, std::uint32_t seed = 0);
  PaperFleet() = default;

  [[nodiscard]] Result<Sheet> run(const JobKind& kind, GivenOptions::Values options = {},
                                  const std::string& argument = "t");

  TableSchema table{.name = "t", .key = {{"meter", Type::text}}, .values = {{"v"}}};
  std::vector<std::vector<Split>> nodes{1};
  bool disjoint = true;
  std::uint64_t memory_bytes = 64'000'000;

  // Of the latest job.
  std::size_t rounds = 0;
  bool sent_readings = false;
};

}  // namespace gridfold::test
