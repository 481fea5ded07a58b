#include "agent/api/client.hpp"

#include <algorithm>

#include "agent/api/endpoints.hpp"
#include "agent/api/http.hpp"
#include "agent/api/import_url.hpp"
#include "agent/api/messages.hpp"
#include "agent/api/result_frames.hpp"

namespace gridfold::api {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

constexpr Duration kAnswerPatience = 30s;  // For a call that takes seconds at most; then the agent is frozen.
constexpr Duration kMinJobPatience = 2s;   // A short --timeout is meant for other nodes, not for a busy one here.
constexpr std::size_t kMaxAnswerBytes = 256 << 20;  // The status of the largest fleet is a tenth of this.
constexpr std::size_t kUploadBytes = 128 << 10;
constexpr unsigned kContinue = 100;

// One request and its answer. A failed write is never reported itself: the answer, or the lack of one, says why.
class Call {
 public:
  Call(Socket socket, const fs::path& folder) : socket_(std::move(socket)), reader_(socket_), folder_(folder) {}

  Socket& socket() { return socket_; }

  void send(std::string_view method, std::string_view path, std::string_view body) {
    std::ignore = send_whole(socket_, request_head(method, path, kJsonType), body);
  }

  // The status of the next response, 100 or 200; any other comes back as the agent's error.
  Result<unsigned> read_status() {
    GRIDFOLD_ASSIGN(const HttpHead head, explained(reader_.read_head()));
    if (head.status == kContinue || head.status == kOk) return head.status;
    GRIDFOLD_ASSIGN(Error error, read_json<Error>());
    return Failure(std::move(error));
  }

  template <class Answer>
  Result<Answer> read_json() {
    GRIDFOLD_ASSIGN(const std::string body, explained(reader_.read_all(kMaxAnswerBytes)));
    return parse_json<Answer>(body);
  }

  Result<std::size_t> read_some(std::span<char> buffer) { return explained(reader_.read_some(buffer)); }

 private:
  template <class Value>
  Result<Value> explained(Result<Value> result) const {
    if (result || result.error().code == Errc::cancelled) return result;
    return fail(Errc::io, "lost the agent on {}: {}; see its log, then try again", folder_.native(),
                result.error().message);
  }

  Socket socket_;
  ResponseReader reader_;
  const fs::path& folder_;
};

// Stops early where the agent answers or goes away. After an error from `source` the body has no end, so the agent
// imports nothing.
Result<> upload(const ByteSource& source, Socket& socket) {
  std::string buffer(kUploadBytes, '\0');
  while (!socket.is_readable()) {
    GRIDFOLD_ASSIGN(const std::size_t count, source(buffer));
    const Result<> sent = count == 0 ? send_end(socket) : send_chunk(socket, {buffer.data(), count});
    if (count == 0 || !sent) break;
  }
  return {};
}

class Client final : public Service {
 public:
  explicit Client(fs::path folder) : folder_(std::move(folder)) {}

  Result<JobReport> run(const JobRequest& request, ResultSink& sink, const std::function<bool()>& abandoned) override {
    GRIDFOLD_ASSIGN(const std::string body, to_json(JobCall{request, std::string(kFramesFormat)}));
    return ask_for_rows(kJobsPath, body, std::max(request.timeout, kMinJobPatience), sink, abandoned);
  }

  Result<JobReport> inquire(const Inquiry& inquiry, ResultSink& sink, const std::function<bool()>& abandoned) override {
    return ask_for_rows(kInquiriesPath, to_json(InquiryCall{inquiry, std::string(kFramesFormat)}), kAnswerPatience,
                        sink, abandoned);
  }

  Result<ImportSummary> import(const ImportRequest& request, const ByteSource& source) override {
    GRIDFOLD_ASSIGN(Socket socket, dial(kEndlessPatience));  // Imports take turns, however long.
    Call call(std::move(socket), folder_);
    const std::string target = fmt::format("{}?{}", kImportsPath, to_query(request));
    std::ignore = send_head(call.socket(), request_head("POST", target, "text/plain") + "Expect: 100-continue\r\n");
    GRIDFOLD_ASSIGN(const unsigned status, call.read_status());
    if (status == kContinue) {
      GRIDFOLD_TRY(upload(source, call.socket()));
      GRIDFOLD_TRY(call.read_status());
    }
    return call.read_json<ImportSummary>();
  }

  Result<std::uint64_t> drop(const std::string& table) override {
    // It takes its turn among the imports.
    GRIDFOLD_ASSIGN(const Dropped answer, ask<Dropped>("POST", kDropsPath, to_json(DropCall{table}), kEndlessPatience));
    return answer.rows;
  }

  Result<StoreReport> check_store(const StoreCheck& request) override {
    return ask<StoreReport>("POST", kChecksPath, to_json(request), kEndlessPatience);
  }

  Result<FleetStatus> status() override { return ask<FleetStatus>("GET", kStatusPath, ""); }

  Result<std::string> invite(const InviteRequest& request) override {
    GRIDFOLD_ASSIGN(Invitation answer, ask<Invitation>("POST", kInvitationsPath, to_json(request)));
    return std::move(answer.token);
  }

  Result<std::string> change_cluster(const ClusterOrder& order) override {
    GRIDFOLD_ASSIGN(ClusterChanged answer, ask<ClusterChanged>("POST", kOrdersPath, to_json(order)));
    return std::move(answer.message);
  }

  Result<NetworkAccess> access(const AccessCall& call) const {
    return ask<NetworkAccess>("POST", kAccessPath, to_json(call));
  }

  Result<StandingList> standing_jobs(const StandingCall& call) override {
    GRIDFOLD_ASSIGN(const std::string body, to_json(call));
    return ask<StandingList>("POST", kStandingPath, body, kEndlessPatience);  // Adding one runs it.
  }

 private:
  Result<Socket> dial(Duration patience) const {
    GRIDFOLD_ASSIGN(std::optional<Socket> socket, Socket::connect_in(folder_, patience));
    if (!socket) return fail(Errc::io, "the agent on {} has stopped; start it again", folder_.native());
    return std::move(*socket);
  }

  Result<JobReport> ask_for_rows(std::string_view path, std::string_view body, Duration patience, ResultSink& sink,
                                 const std::function<bool()>& abandoned) const {
    GRIDFOLD_ASSIGN(Socket socket, dial(patience));
    Call call(std::move(socket), folder_);
    call.send("POST", path, body);
    GRIDFOLD_TRY(call.read_status());

    call.socket().wait_while([&abandoned] { return !abandoned(); });
    return read_frames([&call](std::span<char> buffer) { return call.read_some(buffer); }, sink);
  }

  template <class Answer>
  Result<Answer> ask(std::string_view method, std::string_view path, std::string_view body,
                     Duration patience = kAnswerPatience) const {
    GRIDFOLD_ASSIGN(Socket socket, dial(patience));
    Call call(std::move(socket), folder_);
    call.send(method, path, body);
    GRIDFOLD_TRY(call.read_status());
    return call.read_json<Answer>();
  }

  fs::path folder_;
};

}  // namespace

Result<std::unique_ptr<Service>> connect(const fs::path& folder) {
  GRIDFOLD_ASSIGN(const std::optional<Socket> socket, Socket::connect_in(folder, kAnswerPatience));
  return socket ? std::make_unique<Client>(folder) : nullptr;
}

Result<NetworkAccess> network_access(const fs::path& folder, const AccessCall& call) {
  GRIDFOLD_ASSIGN(const std::unique_ptr<Service> agent, connect(folder));
  if (!agent) return fail(Errc::io, "no agent runs on {0}; start one: gridfold agent --data {0}", folder.native());
  return Client(folder).access(call);
}

}  // namespace gridfold::api
