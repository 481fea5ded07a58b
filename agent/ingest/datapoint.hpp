// One reading that names its own parts, as line protocol, JSON and the field protocols give them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/columns/column.hpp"

namespace gridfold {

struct Datum {
  std::string name;        // As written.
  Type type = Type::real;  // Or boolean or text.
  bool is_tag = false;     // Text that names the series.
  bool is_null = false;    // JSON's null.
  std::string text;        // Of a number too, where it was written out.
  double number = 0;       // 0 or 1 for a boolean.
};

// Made to be filled again and again without allocating.
class Datapoint {
 public:
  std::string table;                 // As written.
  std::optional<std::int64_t> time;  // Without one, the node's clock stamps it.

  [[nodiscard]] std::span<const Datum> data() const { return {data_.data(), size_}; }
  [[nodiscard]] std::span<Datum> data() { return {data_.data(), size_}; }

  void clear() {
    size_ = 0;
    time.reset();
  }

  Datum& add(std::string_view name, Type type, std::string_view text = {}, double number = 0) {
    if (size_ == data_.size()) data_.emplace_back();
    Datum& datum = data_[size_++];
    datum.name = name;
    datum.type = type;
    datum.is_tag = datum.is_null = false;
    datum.text = text;
    datum.number = number;
    return datum;
  }
  void add_tag(std::string_view name, std::string_view id) { add(name, Type::text, id).is_tag = true; }
  void add_number(std::string_view name, double number) { add(name, Type::real, {}, number); }
  void add_boolean(std::string_view name, bool truth) {
    add(name, Type::boolean, truth ? "true" : "false", truth ? 1 : 0);
  }

  // Measurements that share a table must not share the column `value`.
  void move_to_table(const std::string& other) {
    for (Datum& datum : data()) {
      if (!datum.is_tag && datum.name == "value" && table != other) datum.name = table;
    }
    table = other;
  }

 private:
  std::vector<Datum> data_;
  std::size_t size_ = 0;
};

}  // namespace gridfold
