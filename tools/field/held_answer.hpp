// A job's result, held in memory to be compared with that of another run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/api/service.hpp"

namespace gridfold::field {

inline constexpr std::size_t kMaxHeldBytes = 50'000'000;  // A trial holds two answers, perhaps on a gateway.

class HeldAnswer final : public ResultSink {
 public:
  [[nodiscard]] Result<> begin(const ResultHeader& header) override;
  [[nodiscard]] Result<> rows(const Batch& batch) override;  // Errc::limit beyond kMaxHeldBytes.
  void finish();                                             // Before comparing.

  // In words; nullopt where they agree. The order of rows does not count, nor what the order of adding does to a
  // double: up to 1e-9 of the largest value in its column.
  [[nodiscard]] std::optional<std::string> difference_from(const HeldAnswer& first) const;

 private:
  struct Row {
    std::string exact;  // Every cell as text, with a mark in place of each finite double.
    std::vector<double> reals;
  };
  [[nodiscard]] static std::string shown(const Row& row);

  std::vector<Field> fields_;
  std::vector<Row> rows_;
  std::vector<double> largest_;  // Of each column of doubles.
  std::size_t bytes_ = 0;
};

}  // namespace gridfold::field
