// The centres of a clustering as a picture.
#pragma once

#include <string>
#include <vector>

#include "agent/api/service.hpp"

namespace gridfold::cli {

// Takes the centres from a job's result on its way to `writer`, and refuses any other result.
class CentresPicture final : public ResultSink {
 public:
  explicit CentresPicture(ResultSink& writer) : writer_(writer) {}

  [[nodiscard]] Result<> begin(const ResultHeader& header) override;
  [[nodiscard]] Result<> rows(const Batch& batch) override;

  [[nodiscard]] std::string draw() const;  // SVG.

 private:
  struct Centre {
    std::int64_t days = 0;
    std::vector<double> curve;
  };

  ResultSink& writer_;
  std::string zone_;
  std::size_t first_point_ = 0;
  std::vector<Centre> centres_;
};

}  // namespace gridfold::cli
