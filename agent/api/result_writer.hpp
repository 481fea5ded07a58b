// Writes a result as text while it streams. This file has what the formats share; each has a file of its own.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "agent/api/service.hpp"
#include "agent/columns/calendar.hpp"

namespace gridfold::api {

using Output = std::function<Result<>(std::string_view)>;

// Text reaches the output in large pieces, so a short result that fails prints nothing at all.
class ResultWriter : public ResultSink {
 public:
  explicit ResultWriter(Output output) : output_(std::move(output)) {}

  [[nodiscard]] Result<> begin(const ResultHeader& header) final;
  [[nodiscard]] Result<> rows(const Batch& batch) final;
  [[nodiscard]] Result<> finish();  // Only after the job has succeeded.

 protected:
  // For a value that is neither NULL nor text.
  void append_value(std::string& out, const Column& column, std::size_t row);

 private:
  virtual void append_head(std::string& out, const ResultHeader& header) = 0;
  virtual void append_row(std::string& out, const Batch& batch, std::size_t row) = 0;
  virtual void append_tail(std::string& /*out*/) {}
  [[nodiscard]] Result<> flush();

  Output output_;
  std::string pending_;
  Zone zone_;
};

// "PARTIAL: missing n2 since 2024-05-01T08:00:00Z, n3 since ...", fit for a terminal.
[[nodiscard]] std::string partial_notice(const std::vector<MissingNode>& missing);

struct ResultFormat {
  std::string_view name;
  std::string_view media_type;
  std::unique_ptr<ResultWriter> (*open)(Output output);
};

template <class Writer>
[[nodiscard]] std::unique_ptr<ResultWriter> open_writer(Output output) {
  return std::make_unique<Writer>(std::move(output));
}

// Errc::usage, listing the formats, where there is none of that name.
[[nodiscard]] Result<const ResultFormat*> find_format(std::string_view name);

extern const ResultFormat kTableFormat;
extern const ResultFormat kCsvFormat;
extern const ResultFormat kQuotedFormat;
extern const ResultFormat kSpreadsheetFormat;
extern const ResultFormat kJsonFormat;
extern const ResultFormat kJsonLinesFormat;
extern const ResultFormat kLineProtocolFormat;
extern const ResultFormat kTextFormat;

}  // namespace gridfold::api
