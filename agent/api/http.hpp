// HTTP/1.1 messages over a blocking socket. Hides Beast, which is slow to compile.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "agent/api/socket.hpp"

namespace gridfold::api {

inline constexpr std::string_view kJsonType = "application/json";

struct HttpHead {
  std::string method;                                      // Of a request.
  std::string target;                                      // Of a request.
  bool expects_continue = false;                           // The client sends the body only when told to.
  unsigned status = 0;                                     // Of a response.
  bool keeps_alive = false;                                // The client may send another request.
  std::map<std::string, std::string, std::less<>> fields;  // Of a request, by their names in lower case.

  [[nodiscard]] std::string_view path() const { return std::string_view(target).substr(0, target.find('?')); }
  [[nodiscard]] std::string_view query() const {
    return std::string_view(target).substr(std::min(path().size() + 1, target.size()));
  }

  [[nodiscard]] std::string_view field(std::string_view name) const {
    const auto found = fields.find(name);
    return found == fields.end() ? std::string_view() : found->second;
  }
};

enum class HttpMessage : bool { response, request };

template <HttpMessage kMessage>
class HttpReader {
 public:
  explicit HttpReader(Socket& socket);
  ~HttpReader();

  // Starts on the next message. HTTP/1.0 is refused, since it cannot tell a whole stream from a broken one.
  [[nodiscard]] Result<HttpHead> read_head();

  // 0 only at the body's declared end: a connection that closes before it is an error.
  [[nodiscard]] Result<std::size_t> read_some(std::span<char> buffer);
  [[nodiscard]] Result<std::string> read_all(std::size_t max_bytes);
  [[nodiscard]] bool is_done() const;  // The whole message has been read.

 private:
  struct State;
  std::unique_ptr<State> state_;
};

using RequestReader = HttpReader<HttpMessage::request>;
using ResponseReader = HttpReader<HttpMessage::response>;

// The start of a head. Callers may add header lines, each ended by "\r\n", and then call `send_whole` or `send_head`.
[[nodiscard]] std::string request_head(std::string_view method, std::string_view target, std::string_view type);
[[nodiscard]] std::string response_head(unsigned status, std::string_view type, bool keeps_alive = false);

[[nodiscard]] Result<> send_whole(Socket& socket, std::string_view head, std::string_view body);

// A streamed body: the head, any number of chunks, and then the end, without which the peer knows that it was cut off.
[[nodiscard]] Result<> send_head(Socket& socket, std::string_view head);
[[nodiscard]] Result<> send_chunk(Socket& socket, std::string_view bytes);
[[nodiscard]] Result<> send_end(Socket& socket);

}  // namespace gridfold::api
