#include "agent/api/reply.hpp"

#include <algorithm>

#include "agent/api/messages.hpp"
#include "agent/api/result_frames.hpp"
#include "agent/api/url.hpp"

namespace gridfold::api {
namespace {

constexpr std::size_t kMaxNamesInHeader = 100;  // Clients refuse a long head. JSON has all the missing nodes.

// A browser runs only the agent's own script files, keeps no answer, and gives none to another site.
constexpr std::string_view kGuardFields =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Cross-Origin-Opener-Policy: same-origin\r\n"
    "Cache-Control: no-store\r\n";

std::string coverage_fields(std::span<const MissingNode> missing) {
  if (missing.empty()) return "Gridfold-Complete: true\r\n";
  std::string names;
  std::string times;
  std::string copies;
  for (const MissingNode& node : missing.first(std::min(missing.size(), kMaxNamesInHeader))) {
    names += (names.empty() ? "" : ",") + percent_encoded(node.name);
    times += (times.empty() ? "" : ",") + node.since;
    if (!node.keeper.empty()) copies += (copies.empty() ? "" : ",") + percent_encoded(node.name) + "=" + node.as_of;
  }
  return fmt::format("Gridfold-Complete: false\r\nGridfold-Missing: {}\r\nGridfold-Missing-Since: {}\r\n{}", names,
                     times, copies.empty() ? "" : fmt::format("Gridfold-Copies-As-Of: {}\r\n", copies));
}

// Notes which nodes an answer lacks, for a client of any text format, and passes the rows on.
class CoverageNoter final : public ResultSink {
 public:
  CoverageNoter(std::string& fields, ResultSink& next) : fields_(fields), next_(next) {}

  Result<> begin(const ResultHeader& header) override {
    fields_ = coverage_fields(header.missing);
    return next_.begin(header);
  }
  Result<> rows(const Batch& batch) override { return next_.rows(batch); }

 private:
  std::string& fields_;
  ResultSink& next_;
};

}  // namespace

std::string Reply::begin(unsigned status, std::string_view type, std::string_view fields) {
  begun_ = true;
  keeps_alive_ = may_keep_alive_();
  return response_head(status, type, keeps_alive_).append(fields).append(kGuardFields);
}

Result<> Reply::whole(unsigned status, std::string_view type, std::string_view body, std::string_view fields) {
  const std::string head = begin(status, type, fields);
  return has_body_ ? send_whole(socket_, head, body) : socket_.write(head + "\r\n");
}

Result<> Reply::streamed(std::string_view type, const std::function<Result<>(const Output&)>& write) {
  GRIDFOLD_TRY(send_head(socket_, begin(kOk, type, "")));
  GRIDFOLD_TRY(write([this](std::string_view piece) { return send_chunk(socket_, piece); }));
  return send_end(socket_);
}

// A reader that has had enough cancels its job, also where a write is the first to notice.
Result<> Reply::sent(Result<> outcome) const {
  if (!outcome && socket_.is_hung_up()) return fail(Errc::cancelled, "its reader has gone");
  return outcome;
}

Result<> Reply::file(const WebFile& file, const HttpHead& request) {
  if (request.field("accept-encoding").find("gzip") != std::string_view::npos) {
    return whole(kOk, file.media_type, file.gzipped, "Content-Encoding: gzip\r\n");
  }
  GRIDFOLD_ASSIGN(const std::string contents, file.unpacked());
  return whole(kOk, file.media_type, contents);
}

Result<> Reply::rows(std::string_view format, const Produce& produce) {
  GRIDFOLD_TRY(format == kFramesFormat ? frames(produce) : text(format, produce));
  return send_end(socket_);
}

// The head goes at once, so that the client can tell a frozen agent from a long job.
Result<> Reply::frames(const Produce& produce) {
  GRIDFOLD_TRY(send_head(socket_, begin(kOk, kFramesType, "")));
  FrameWriter writer([this](std::string_view bytes) { return sent(send_chunk(socket_, bytes)); });
  return writer.finish(produce(writer));
}

// The head waits for the first text, so that an error before then gets a status of its own.
Result<> Reply::text(std::string_view format_name, const Produce& produce) {
  GRIDFOLD_ASSIGN(const ResultFormat* format, find_format(format_name));
  std::string coverage;
  const auto writer = format->open([&](std::string_view piece) -> Result<> {
    if (!begun_) GRIDFOLD_TRY(sent(send_head(socket_, begin(kOk, format->media_type, coverage))));
    return sent(send_chunk(socket_, piece));
  });
  CoverageNoter sink(coverage, *writer);
  GRIDFOLD_TRY(produce(sink));
  return writer->finish();
}

void Reply::refuse(unsigned status, const Error& error, std::string_view fields) {
  keeps_alive_ = false;
  may_keep_alive_ = [] { return false; };
  if (!begun_) std::ignore = whole(status, kJsonType, to_json(error), fields);  // Nobody is left to tell.
}

void send_error(Socket& socket, unsigned status, const Error& error) { Reply(socket, {}).refuse(status, error); }

}  // namespace gridfold::api
