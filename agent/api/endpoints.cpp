#include "agent/api/endpoints.hpp"

#include <algorithm>
#include <array>

#include "agent/api/http.hpp"
#include "agent/api/import_url.hpp"
#include "agent/api/messages.hpp"
#include "agent/api/result_frames.hpp"
#include "agent/api/result_writer.hpp"
#include "schema/text.hpp"

namespace gridfold::api {
namespace {

constexpr std::size_t kMaxCallBytes = 1'000'000;  // Of a JSON body: several times the longest query. More is refused.

// Tells a client of any text format which nodes a partial answer lacks, before it passes the rows on.
class CoverageHeader final : public ResultSink {
 public:
  CoverageHeader(std::string& head, ResultSink& next) : head_(head), next_(next) {}

  Result<> begin(const ResultHeader& header) override {
    std::string names;
    std::string times;
    std::string copies;
    for (const MissingNode& node : header.missing) {
      names += (names.empty() ? "" : ",") + percent_encoded(node.name);
      times += (times.empty() ? "" : ",") + node.since;
      if (!node.keeper.empty()) copies += (copies.empty() ? "" : ",") + percent_encoded(node.name) + "=" + node.as_of;
    }
    if (!copies.empty()) head_ += fmt::format("Gridfold-Copies-As-Of: {}\r\n", copies);
    if (!names.empty()) head_ += fmt::format("Gridfold-Missing: {}\r\nGridfold-Missing-Since: {}\r\n", names, times);
    return next_.begin(header);
  }
  Result<> rows(const Batch& batch) override { return next_.rows(batch); }

 private:
  std::string& head_;
  ResultSink& next_;
};

class Exchange {
 public:
  Exchange(Socket& socket, Service& service, Duration stream_patience)
      : socket_(socket), service_(service), stream_patience_(stream_patience), reader_(socket) {}

  void serve() {
    const Result<> served = route();
    // Once a stream has begun, the only way left to say that it failed is not to end it.
    if (!served && !streaming_) send_error(socket_, http_status(served.error().code), served.error());
  }

 private:
  struct Endpoint {
    std::string_view method;
    std::string_view path;
    Result<> (Exchange::*answer)();
  };

  Result<> route() {
    static constexpr auto kEndpoints = std::to_array<Endpoint>({{"POST", kJobsPath, &Exchange::job},
                                                                {"POST", kInquiriesPath, &Exchange::inquiry},
                                                                {"POST", kImportsPath, &Exchange::import_file},
                                                                {"POST", kDropsPath, &Exchange::drop},
                                                                {"POST", kChecksPath, &Exchange::check_store},
                                                                {"GET", kStatusPath, &Exchange::status},
                                                                {"POST", kOrdersPath, &Exchange::change_cluster},
                                                                {"POST", kInvitationsPath, &Exchange::invitation}});
    GRIDFOLD_ASSIGN(head_, reader_.read_head());
    const std::string_view path = std::string_view(head_.target).substr(0, head_.target.find('?'));
    query_ = head_.target.substr(std::min(path.size() + 1, head_.target.size()));

    const auto* endpoint = std::ranges::find(kEndpoints, path, &Endpoint::path);
    if (endpoint == kEndpoints.end()) {
      std::vector<std::string> paths(kEndpoints.size());
      std::ranges::transform(kEndpoints, paths.begin(), [](const Endpoint& known) { return std::string(known.path); });
      send_error(socket_, 404,
                 {Errc::usage, fmt::format("no endpoint {}; {}", path, suggest(path, paths, "endpoints"))});
      return {};
    }
    if (head_.method != endpoint->method) {
      return send_whole(socket_, fmt::format("{}Allow: {}\r\n", response_head(405, kJsonType), endpoint->method),
                        to_json(Error{Errc::usage, fmt::format("{} takes {}", path, endpoint->method)}));
    }
    if (!query_.empty() && path != kImportsPath) return fail(Errc::usage, "{} takes no parameters in the URL", path);
    return (this->*endpoint->answer)();
  }

  using Produce = std::function<Result<JobReport>(ResultSink& sink)>;

  Result<> job() {
    GRIDFOLD_ASSIGN(const JobCall call, read_call<JobCall>());
    return send_rows(call.format, [&](ResultSink& sink) { return service_.run(call.request, sink, hung_up_); });
  }

  Result<> inquiry() {
    GRIDFOLD_ASSIGN(const InquiryCall call, read_call<InquiryCall>());
    return send_rows(call.format, [&](ResultSink& sink) { return service_.inquire(call.inquiry, sink, hung_up_); });
  }

  Result<> send_rows(const std::string& format, const Produce& produce) {
    socket_.set_patience(stream_patience_);
    GRIDFOLD_TRY(format == kFramesFormat ? send_frames(produce) : send_text(format, produce));
    return send_end(socket_);
  }

  // The head goes at once, so that the client can tell a frozen agent from a long job.
  Result<> send_frames(const Produce& produce) {
    GRIDFOLD_TRY(start_stream(response_head(200, kFramesType)));
    FrameWriter writer([this](std::string_view bytes) { return send_chunk(socket_, bytes); });
    return writer.finish(produce(writer));
  }

  // The head waits for the first text, so that an error before then gets a status of its own.
  Result<> send_text(const std::string& format_name, const Produce& produce) {
    GRIDFOLD_ASSIGN(const ResultFormat* format, find_format(format_name));
    std::string head = response_head(200, format->media_type);
    const auto writer = format->open([&](std::string_view text) -> Result<> {
      if (!streaming_) GRIDFOLD_TRY(start_stream(head));
      return send_chunk(socket_, text);
    });
    CoverageHeader sink(head, *writer);
    GRIDFOLD_TRY(produce(sink));
    return writer->finish();
  }

  Result<> import_file() {
    GRIDFOLD_ASSIGN(const ImportRequest request, parse_import_query(query_));
    socket_.set_patience(stream_patience_);
    return send_json(service_.import(request, [this](std::span<char> buffer) -> Result<std::size_t> {
      GRIDFOLD_TRY(ask_for_body());
      return reader_.read_some(buffer);
    }));
  }

  Result<> drop() {
    GRIDFOLD_ASSIGN(const DropCall call, read_call<DropCall>());
    GRIDFOLD_ASSIGN(const std::uint64_t rows, service_.drop(call.table));
    return send_json<Dropped>(Dropped{rows});
  }

  Result<> check_store() {
    GRIDFOLD_ASSIGN(const StoreCheck call, read_call<StoreCheck>());
    return send_json(service_.check_store(call));
  }

  Result<> status() { return send_json(service_.status()); }

  Result<> invitation() {
    GRIDFOLD_ASSIGN(const InviteRequest call, read_call<InviteRequest>());
    GRIDFOLD_ASSIGN(std::string token, service_.invite(call));
    return send_json<Invitation>(Invitation{std::move(token)});
  }

  Result<> change_cluster() {
    GRIDFOLD_ASSIGN(const ClusterOrder call, read_call<ClusterOrder>());
    GRIDFOLD_ASSIGN(std::string message, service_.change_cluster(call));
    return send_json<ClusterChanged>(ClusterChanged{std::move(message)});
  }

  Result<> ask_for_body() {
    return std::exchange(head_.expects_continue, false) ? socket_.write("HTTP/1.1 100 Continue\r\n\r\n") : Result<>();
  }

  template <class Call>
  Result<Call> read_call() {
    GRIDFOLD_TRY(ask_for_body());
    GRIDFOLD_ASSIGN(const std::string body, reader_.read_all(kMaxCallBytes));
    return parse_json<Call>(body.empty() ? "{}" : body);
  }

  template <class Answer>
  Result<> send_json(const Result<Answer>& answer) {
    if (!answer) return Failure(answer.error());
    return send_whole(socket_, response_head(200, kJsonType), to_json(*answer));
  }

  Result<> start_stream(std::string_view head) {
    streaming_ = true;
    return send_head(socket_, head);
  }

  Socket& socket_;
  Service& service_;
  Duration stream_patience_;
  RequestReader reader_;
  HttpHead head_;
  std::string query_;
  bool streaming_ = false;
  const std::function<bool()> hung_up_ = [this] { return socket_.is_hung_up(); };
};

}  // namespace

void serve_request(Socket& socket, Service& service, Duration stream_patience) {
  Exchange(socket, service, stream_patience).serve();
}

void send_error(Socket& socket, unsigned status, const Error& error) {
  std::ignore = send_whole(socket, response_head(status, kJsonType), to_json(error));  // Nobody is left to tell.
}

}  // namespace gridfold::api
