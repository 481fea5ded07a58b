// The source `influx`: takes line protocol over HTTP, as InfluxDB 1 and 2 do, and answers once the rows are durable.
#include "agent/api/base64.hpp"
#include "agent/api/gate.hpp"
#include "agent/api/http.hpp"
#include "agent/api/printable.hpp"
#include "agent/api/server.hpp"
#include "agent/api/url.hpp"
#include "agent/ingest/byte_sources.hpp"
#include "agent/ingest/line_protocol.hpp"
#include "agent/ingest/names.hpp"
#include "agent/ingest/utf8.hpp"
#include "agent/node/inet_socket.hpp"
#include "agent/node/sources/intake.hpp"
#include "agent/node/sources/source_kind.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

constexpr std::uint64_t kMaxWriteBytes = 25 * kMegabyte;  // Packed or unpacked; InfluxDB's own default.
constexpr std::size_t kMaxStatementBytes = 4096;
constexpr api::ServerLimits kInfluxLimits{.connections = 16, .request_patience = std::chrono::seconds(60)};

struct InfluxReply {
  unsigned status = 204;
  std::string body;
};

// Version 1 reads `error`, and version 2 `message`.
InfluxReply influx_error(unsigned status, std::string_view message) {
  std::string quoted;
  api::append_json_string(quoted, message);
  return {status, fmt::format(R"({{"error":{0},"code":"invalid","message":{0}}})", quoted)};
}

ByteSource within_write_limit(ByteSource source) {
  return [source = std::move(source), total = std::uint64_t{0}](std::span<char> into) mutable -> Result<std::size_t> {
    GRIDFOLD_ASSIGN(const std::size_t count, source(into));
    total += count;
    if (total <= kMaxWriteBytes) return count;
    return fail(Errc::limit, "the request is longer than {}; send smaller batches", format_bytes(kMaxWriteBytes));
  };
}

// From "Token SECRET", "Bearer SECRET" or "Basic" with USER:SECRET.
std::string secret_of(std::string_view authorization) {
  const std::string_view given = authorization.substr(authorization.find(' ') + 1);
  if (!authorization.starts_with("Basic ")) return std::string(given);
  const std::string decoded = api::from_base64(given).value_or("");
  return decoded.substr(decoded.find(':') + 1);
}

class InfluxConnection {
 public:
  InfluxConnection(api::Socket& socket, SourceContext& source, const std::string& token)
      : socket_(socket), source_(source), token_(token), reader_(socket), intake_(source, Intake::Sender::waits) {}

  // A refusal ends the connection, since some of its body may be unread.
  void serve() {
    for (bool goes_on = true; goes_on;) {
      Result<api::HttpHead> head = reader_.read_head();
      if (!head && head.error().code == Errc::io) return;
      if (head) head_ = std::move(*head);
      const InfluxReply reply = head ? answer() : influx_error(400, head.error().message);
      goes_on = reply.status < 300 && head_.keeps_alive && reader_.is_done();
      const std::string start =
          api::response_head(reply.status, api::kJsonType, goes_on) + "X-Influxdb-Version: gridfold\r\n";
      if (!(reply.body.empty() ? socket_.write(start + "\r\n") : api::send_whole(socket_, start, reply.body))) return;
    }
  }

 private:
  InfluxReply answer() {
    const std::string_view path = head_.path();
    if (path == "/ping") return {};
    if (path == "/health") return {200, R"({"name":"gridfold","status":"pass"})"};
    if (!is_allowed()) {
      source_.count_rejects("a request lacked the token");
      return influx_error(401, "this needs the token that is in the source's token_file");
    }
    if (path == "/query") return answer_statement();
    if (path != "/write" && path != "/api/v2/write") return influx_error(404, "write to /write or /api/v2/write");
    return head_.method == "POST" ? answer_write() : influx_error(405, "a write is a POST");
  }

  // Without a token, a web page must not write here through a browser on this machine.
  [[nodiscard]] bool is_allowed() const {
    if (token_.empty()) return head_.field("origin").empty();
    const std::string_view authorization = head_.field("authorization");
    const std::string given = authorization.empty() ? api::parameter_of(head_.target, "p") : secret_of(authorization);
    return api::is_same_secret(given, token_);
  }

  ByteSource body() {
    const ByteSource sent = within_write_limit([this](std::span<char> into) -> Result<std::size_t> {
      if (std::exchange(head_.expects_continue, false)) GRIDFOLD_TRY(socket_.write("HTTP/1.1 100 Continue\r\n\r\n"));
      return reader_.read_some(into);
    });
    return head_.field("content-encoding") == "gzip" ? within_write_limit(gunzipped(sent)) : sent;
  }

  // Writers create their database first. There is none to make.
  InfluxReply answer_statement() {
    const std::string form = read_up_to(body(), kMaxStatementBytes).value_or("");
    const std::string statement = api::parameter_of(head_.target, "q") + api::parameter_of("?" + form, "q");
    if (normal_name(statement).starts_with("create_database")) return {200, R"({"results":[{"statement_id":0}]})"};
    return influx_error(400, "this port only takes writes; ask with gridfold sql");
  }

  InfluxReply answer_write() {
    const std::string precision = api::parameter_of(head_.target, "precision");
    const std::optional<std::int64_t> unit = stamp_unit_of(precision);
    if (!unit && !precision.empty())
      return influx_error(400, fmt::format("precision takes s, ms, us or ns, not {}", shown(precision)));
    rejects_ = 0;
    const Result<> read = read_lines(unit);
    const Result<> stored = intake_.commit();
    source_.set_fault(stored ? "" : stored.error().message);
    if (!stored) return influx_error(503, stored.error().message);
    if (!read) {
      source_.count_rejects(read.error().message);
      const Errc code = read.error().code;  // A writer sends a body that broke off again only after a 5xx.
      return influx_error(code == Errc::limit ? 413 : code == Errc::io ? 503 : 400, read.error().message);
    }
    // By these words Telegraf knows that sending the batch again would not help.
    return rejects_ == 0 ? InfluxReply()
                         : influx_error(400, fmt::format("partial write: {} dropped={}", first_reject_, rejects_));
  }

  Result<> read_lines(std::optional<std::int64_t> stamp_unit) {
    const ByteSource source = body();
    Input input(source, source_.host.folder);
    input.stop_recording();
    for (std::int64_t next_line = 1; !input.is_at_end();) {
      const std::int64_t line = next_line;
      GRIDFOLD_ASSIGN(const Result<LineKind> kind, take_datapoint(input, next_line, stamp_unit.value_or(1), point_));
      if (kind && *kind != LineKind::reading) continue;
      Result<> added = !kind ? Failure(kind.error()) : stamp_unit ? Result<>() : check_is_in_nanoseconds(point_);
      if (!added) {
        source_.count_rejects(added.error().message);
      } else {
        if (!source_.settings.table.empty()) point_.move_to_table(source_.settings.table);
        added = intake_.add(point_);
      }
      if (!added && rejects_++ == 0) first_reject_ = fmt::format("line {}: {}", line, added.error().message);
    }
    return {};
  }

  api::Socket& socket_;
  SourceContext& source_;
  const std::string& token_;
  api::RequestReader reader_;
  Intake intake_;
  api::HttpHead head_;
  Datapoint point_;
  std::uint64_t rejects_ = 0;
  std::string first_reject_;
};

SourceBody configure_influx(const TomlReader& toml, const SourceSettings& /*common*/) {
  const HostAndPort address = read_address(toml, "listen", "127.0.0.1:8086");
  const std::string token_file = toml.text("token_file").value_or("");
  if (token_file.empty() && !api::is_loopback(address.host))
    toml.refuse("listen",
                "lets other machines write, so it needs token_file: a file with the secret that they must send");
  return [address, token_file](SourceContext& source) -> Result<> {
    GRIDFOLD_ASSIGN(const std::string token, token_file.empty() ? "" : source.secret_in(token_file));
    GRIDFOLD_ASSIGN(api::Socket listener, open_inet_socket(address, SocketUse::listen_tcp));
    const api::Server server(
        std::move(listener), [&](api::Socket& socket, api::Seat&) { InfluxConnection(socket, source, token).serve(); },
        kInfluxLimits);
    source.set_fault("");
    source.sleep_until(kNever);
    return {};
  };
}

}  // namespace

const SourceKind kInfluxSource{"influx", configure_influx};

}  // namespace gridfold
