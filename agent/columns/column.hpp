// Decoded columns and batches: the form in which rows enter the store and leave the engine.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gridfold {

// A timestamp is nanoseconds since 1970-01-01 UTC. These numbers are stored: add at the end.
enum class Type : std::uint8_t { boolean, integer, real, timestamp, text };

[[nodiscard]] std::string_view sql_name(Type type);  // "BOOLEAN", "BIGINT", "DOUBLE", "TIMESTAMP", "VARCHAR".

struct Field {
  std::string name;
  Type type = Type::real;
  bool operator==(const Field&) const = default;
};

// Many strings in one allocation.
struct Texts {
  std::string bytes;
  std::vector<std::uint32_t> ends;

  [[nodiscard]] std::size_t size() const { return ends.size(); }
  [[nodiscard]] std::string_view operator[](std::size_t index) const {
    const std::uint32_t begin = index == 0 ? 0 : ends[index - 1];
    return {bytes.data() + begin, ends[index] - begin};
  }
  void push_back(std::string_view text) {
    bytes.append(text);
    ends.push_back(static_cast<std::uint32_t>(bytes.size()));
  }
};

// Only the vector that `type` calls for is filled. A NULL row has a slot in it, whose value means nothing.
struct Column {
  Type type = Type::real;
  std::vector<std::int64_t> integers;  // boolean (0 or 1), integer, timestamp
  std::vector<double> reals;
  std::vector<std::uint32_t> codes;  // text: indexes into `dictionary`, whose entries may repeat
  Texts dictionary;
  std::vector<std::uint8_t> valid;  // 0 for NULL; empty when no row is NULL

  [[nodiscard]] std::size_t size() const {
    return type == Type::real ? reals.size() : type == Type::text ? codes.size() : integers.size();
  }
  [[nodiscard]] bool is_null(std::size_t row) const { return !valid.empty() && valid[row] == 0; }
  [[nodiscard]] std::string_view text(std::size_t row) const { return dictionary[codes[row]]; }
  [[nodiscard]] double number(std::size_t row) const {  // Of any type but text.
    return type == Type::real ? reals[row] : static_cast<double>(integers[row]);
  }
};

// Each entry's place among the distinct texts.
[[nodiscard]] std::vector<std::uint32_t> ranks_of(const Texts& entries);

// Columns of equal length.
struct Batch {
  std::vector<Column> columns;
  [[nodiscard]] std::size_t rows() const { return columns.empty() ? 0 : columns.front().size(); }
};

}  // namespace gridfold
