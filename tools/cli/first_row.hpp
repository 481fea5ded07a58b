// Keeps the first row of a result, for a command that acts on it.
#pragma once

#include <string>
#include <string_view>

#include "agent/api/service.hpp"

namespace gridfold::cli {

class FirstRow final : public ResultSink {
 public:
  Result<> begin(const ResultHeader& header) override {
    fields_ = header.fields;
    return {};
  }

  Result<> rows(const Batch& batch) override {
    if (first_.rows() == 0) first_ = batch;
    return {};
  }

  // Empty where it has no such text.
  [[nodiscard]] std::string text(std::string_view name) const {
    for (std::size_t column = 0; column < fields_.size() && first_.rows() > 0; ++column) {
      if (fields_[column] != Field{std::string(name), Type::text} || first_.columns[column].is_null(0)) continue;
      return std::string(first_.columns[column].text(0));
    }
    return "";
  }

 private:
  std::vector<Field> fields_;
  Batch first_;
};

}  // namespace gridfold::cli
