// Tells which rows of one node's table some deletions take.
#pragma once

#include <span>
#include <vector>

#include "agent/store/split_format.hpp"
#include "schema/deletion.hpp"

namespace gridfold {

class Sieve {
 public:
  // `deletions` outlive it. One that names a column which is not in the table's key takes nothing.
  Sieve(std::span<const Deletion> deletions, const TableSchema& table, std::string_view node);

  [[nodiscard]] bool is_idle() const { return rules_.empty(); }  // It takes nothing, whatever the rows.

  // What can be told without reading the rows.
  enum class Share : std::uint8_t { none, perhaps_some, all };
  [[nodiscard]] Share share_of(const Extent& extent) const;
  [[nodiscard]] Share share_of(const Runs& runs) const;

  // The rows that stay, in their order.
  [[nodiscard]] std::vector<std::uint32_t> survivors(const Rows& rows) const;

 private:
  struct Rule {
    std::int64_t first_time = 0;
    std::int64_t last_time = 0;
    std::vector<std::pair<std::size_t, const Deletion::Ids*>> ids;  // By place in a series.

    [[nodiscard]] bool takes(std::span<const std::string_view> series) const;
    [[nodiscard]] Share share_of(std::int64_t first, std::int64_t last) const;
  };

  [[nodiscard]] std::vector<const Rule*> rules_for(std::string_view series) const;

  std::vector<Rule> rules_;
};

// Just the rows that `kept` lists.
[[nodiscard]] Rows rows_at(const Rows& rows, std::span<const std::uint32_t> kept, std::span<const Field> values);

}  // namespace gridfold
