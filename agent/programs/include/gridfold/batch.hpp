// Rows in columns, and the frames in which they cross the pipe between an agent and a job's program.
//
// A frame is the size of its body, and the body: the number of rows, then each column as its type, a byte a row that
// is 0 for NULL, and a value a row. A text is its size and its bytes. Sizes have 32 bits and numbers 64, in the
// machine's own byte order.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gridfold::job {

// A timestamp is nanoseconds since 1970-01-01 UTC.
enum class Type : std::uint8_t { boolean, integer, real, timestamp, text };

// Only the vector that `type` calls for is filled. A NULL row has 0 or an empty text in it.
struct Column {
  Type type = Type::real;
  std::vector<std::int64_t> integers{};  // boolean, integer, timestamp
  std::vector<double> reals{};
  std::vector<std::string> texts{};
  std::vector<std::uint8_t> valid{};

  [[nodiscard]] bool is_null(std::size_t row) const { return valid[row] == 0; }
};

// One or more columns of equal length.
struct Batch {
  std::vector<Column> columns;

  explicit Batch(std::span<const Type> types) {
    for (const Type type : types) columns.push_back({type});
  }
  [[nodiscard]] std::size_t rows() const { return columns.front().valid.size(); }
  [[nodiscard]] const Column& operator[](std::size_t column) const { return columns.at(column); }
};

namespace frame {

using Size = std::uint32_t;

// A program describes itself in rows of these types: "input", "key", "values" or "result", a name and a Type.
inline constexpr std::array kDescriptionTypes{Type::text, Type::text, Type::integer};

template <class Value>
void put(std::string& out, const Value* values, std::size_t count) {
  if (count > 0) out.append(reinterpret_cast<const char*>(values), count * sizeof(Value));
}

inline void put_size(std::string& out, std::size_t size) {
  const auto narrow = static_cast<Size>(size);
  put(out, &narrow, 1);
}

// Takes `count` values from the front of `in`, or gives false.
template <class Values>
[[nodiscard]] bool get(std::string_view& in, Values& values, std::size_t count) {
  if (count > in.size() / sizeof(values[0])) return false;
  values.resize(count);
  if (count > 0) std::memcpy(values.data(), in.data(), count * sizeof(values[0]));
  in.remove_prefix(count * sizeof(values[0]));
  return true;
}

[[nodiscard]] inline std::optional<Size> get_size(std::string_view& in) {
  Size size = 0;
  if (in.size() < sizeof(size)) return std::nullopt;
  std::memcpy(&size, in.data(), sizeof(size));
  in.remove_prefix(sizeof(size));
  return size;
}

[[nodiscard]] inline bool get_column(std::string_view& in, Column& column, Size rows) {
  if (!in.starts_with(static_cast<char>(column.type))) return false;
  in.remove_prefix(1);
  if (!get(in, column.valid, rows)) return false;
  if (column.type == Type::real) return get(in, column.reals, rows);
  if (column.type != Type::text) return get(in, column.integers, rows);
  for (Size row = 0; row < rows; ++row) {
    const std::optional<Size> size = get_size(in);
    if (!size || !get(in, column.texts.emplace_back(), *size)) return false;
  }
  return true;
}

// A whole frame.
[[nodiscard]] inline std::string encode(const Batch& batch) {
  std::string out(sizeof(Size), '\0');
  put_size(out, batch.rows());
  for (const Column& column : batch.columns) {
    out += static_cast<char>(column.type);
    put(out, column.valid.data(), column.valid.size());
    put(out, column.integers.data(), column.integers.size());
    put(out, column.reals.data(), column.reals.size());
    for (const std::string& text : column.texts) {
      put_size(out, text.size());
      out += text;
    }
  }
  const auto size = static_cast<Size>(out.size() - sizeof(Size));
  std::memcpy(out.data(), &size, sizeof(size));
  return out;
}

// nullopt unless `body`, which may be any bytes, holds exactly columns of these types.
[[nodiscard]] inline std::optional<Batch> decode(std::string_view body, std::span<const Type> types) {
  const std::optional<Size> rows = get_size(body);
  Batch batch(types);
  for (Column& column : batch.columns) {
    if (!rows || !get_column(body, column, *rows)) return std::nullopt;
  }
  if (!body.empty()) return std::nullopt;
  return batch;
}

}  // namespace frame
}  // namespace gridfold::job
