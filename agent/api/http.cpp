#include "agent/api/http.hpp"

#include <algorithm>
#include <array>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/status.hpp>
#include <cstring>
#include <limits>
#include <optional>

#include "schema/letter_case.hpp"
#include "schema/text.hpp"

namespace gridfold::api {

namespace http = boost::beast::http;

namespace {

constexpr std::uint32_t kMaxHeadBytes = 32 << 10;  // Room for an import's options; a longer head is refused.
constexpr std::size_t kReadBytes = 64 << 10;
static_assert(kMaxHeadBytes < kReadBytes, "a head is parsed in one piece");

constexpr std::size_t kMaxJoinedBytes = 128 << 10;  // Up to here a copy costs less than two more packets.

Result<> send_between(Socket& socket, std::string before, std::string_view bytes, std::string_view after) {
  if (bytes.size() <= kMaxJoinedBytes) {
    before.reserve(before.size() + bytes.size() + after.size());
    return socket.write(before.append(bytes).append(after));
  }
  GRIDFOLD_TRY(socket.write(before));
  GRIDFOLD_TRY(socket.write(bytes));
  return socket.write(after);
}

}  // namespace

template <HttpMessage kMessage>
struct HttpReader<kMessage>::State {
  explicit State(Socket& source) : socket(source) {}  // Leaves `buffer` untouched, and so not resident.

  // Parses one more piece of the message, or else reads more of it.
  Result<> advance() {
    if (begin == end) return fill();
    boost::system::error_code error;
    begin += parser->put(boost::asio::const_buffer(buffer.data() + begin, end - begin), error);
    if (!error || error == http::error::need_buffer) return {};
    if (error == http::error::need_more) return fill();
    return fail(Errc::usage, "malformed HTTP: {}", error.message());
  }

  Result<> fill() {
    std::memmove(buffer.data(), buffer.data() + begin, end - begin);
    end -= std::exchange(begin, 0);
    if (end == buffer.size()) return fail(Errc::usage, "malformed HTTP: a line does not end");
    GRIDFOLD_ASSIGN(const std::size_t count, socket.read_some(std::span(buffer).subspan(end)));
    if (count == 0) return fail(Errc::io, "the connection closed early");
    end += count;
    return {};
  }

  Socket& socket;
  std::optional<http::parser<kMessage == HttpMessage::request, http::buffer_body>> parser;
  std::size_t begin = 0;  // Of the bytes in `buffer` that are not parsed yet.
  std::size_t end = 0;
  std::array<char, kReadBytes> buffer;
};

template <HttpMessage kMessage>
HttpReader<kMessage>::HttpReader(Socket& socket) : state_(std::make_unique<State>(socket)) {}

template <HttpMessage kMessage>
HttpReader<kMessage>::~HttpReader() = default;

template <HttpMessage kMessage>
Result<HttpHead> HttpReader<kMessage>::read_head() {
  auto& parser = state_->parser.emplace();
  parser.header_limit(kMaxHeadBytes);
  parser.body_limit(std::numeric_limits<std::uint64_t>::max());
  while (!parser.is_header_done()) GRIDFOLD_TRY(state_->advance());

  const auto& message = parser.get();
  if (message.version() != 11) return fail(Errc::usage, "this API needs HTTP/1.1");
  if constexpr (kMessage == HttpMessage::request) {
    HttpHead head{.method = std::string(message.method_string()),
                  .target = std::string(message.target()),
                  .expects_continue = boost::beast::iequals(message[http::field::expect], "100-continue"),
                  .keeps_alive = message.keep_alive()};
    for (const auto& field : message)
      head.fields[lower_case(std::string(field.name_string()))] = std::string(field.value());
    return head;
  } else {
    return HttpHead{.status = message.result_int()};
  }
}

template <HttpMessage kMessage>
Result<std::size_t> HttpReader<kMessage>::read_some(std::span<char> buffer) {
  auto& room = state_->parser->get().body();
  room.data = buffer.data();
  room.size = buffer.size();
  while (!buffer.empty() && room.size == buffer.size() && !state_->parser->is_done()) GRIDFOLD_TRY(state_->advance());
  return buffer.size() - room.size;
}

template <HttpMessage kMessage>
Result<std::string> HttpReader<kMessage>::read_all(std::size_t max_bytes) {
  std::string body;
  std::array<char, 4096> piece{};
  while (body.size() <= max_bytes) {
    GRIDFOLD_ASSIGN(const std::size_t count, read_some(piece));
    if (count == 0) return body;
    body.append(piece.data(), count);
  }
  return fail(Errc::limit, "the message is longer than the limit of {}", format_bytes(static_cast<double>(max_bytes)));
}

template <HttpMessage kMessage>
bool HttpReader<kMessage>::is_done() const {
  return state_->parser->is_done();
}

template class HttpReader<HttpMessage::request>;
template class HttpReader<HttpMessage::response>;

std::string request_head(std::string_view method, std::string_view target, std::string_view type) {
  return fmt::format("{} {} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {}\r\n", method, target, type);
}

std::string response_head(unsigned status, std::string_view type, bool keeps_alive) {
  const std::string reason(http::obsolete_reason(http::int_to_status(status)));
  return fmt::format("HTTP/1.1 {} {}\r\n{}Content-Type: {}\r\n", status, reason,
                     keeps_alive ? "" : "Connection: close\r\n", type);
}

Result<> send_whole(Socket& socket, std::string_view head, std::string_view body) {
  return send_between(socket, fmt::format("{}Content-Length: {}\r\n\r\n", head, body.size()), body, "");
}

Result<> send_head(Socket& socket, std::string_view head) {
  return socket.write(fmt::format("{}Transfer-Encoding: chunked\r\n\r\n", head));
}

Result<> send_chunk(Socket& socket, std::string_view bytes) {
  if (bytes.empty()) return {};  // An empty chunk would be the end.
  return send_between(socket, fmt::format("{:x}\r\n", bytes.size()), bytes, "\r\n");
}

Result<> send_end(Socket& socket) { return socket.write("0\r\n\r\n"); }

}  // namespace gridfold::api
