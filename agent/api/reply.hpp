// The response to one request: a whole body, an error, or rows as they come.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "agent/api/http.hpp"
#include "agent/api/result_writer.hpp"
#include "agent/api/service.hpp"
#include "agent/api/web_files.hpp"

namespace gridfold::api {

inline constexpr unsigned kOk = 200;
inline constexpr unsigned kUnauthorized = 401;
inline constexpr unsigned kForbidden = 403;
inline constexpr unsigned kNotFound = 404;
inline constexpr unsigned kWrongMethod = 405;
inline constexpr unsigned kUnavailable = 503;

// Each `fields` is any number of header lines, each ended by "\r\n".
class Reply {
 public:
  using Produce = std::function<Result<JobReport>(ResultSink& sink)>;

  // `may_keep_alive` is asked as the response begins.
  Reply(Socket& socket, std::function<bool()> may_keep_alive)
      : socket_(socket), may_keep_alive_(std::move(may_keep_alive)) {}

  void leave_out_body() { has_body_ = false; }  // Of a whole response or an error, for HEAD.

  [[nodiscard]] Result<> whole(unsigned status, std::string_view type, std::string_view body,
                               std::string_view fields = "");
  [[nodiscard]] Result<> file(const WebFile& file, const HttpHead& request);
  [[nodiscard]] Result<> streamed(std::string_view type, const std::function<Result<>(const Output&)>& write);
  [[nodiscard]] Result<> rows(std::string_view format, const Produce& produce);

  // Ends the connection. Once a response has begun, the only way left to say that it failed is not to end it.
  void refuse(unsigned status, const Error& error, std::string_view fields = "");

  [[nodiscard]] bool keeps_alive() const { return keeps_alive_; }

 private:
  [[nodiscard]] std::string begin(unsigned status, std::string_view type, std::string_view fields);
  [[nodiscard]] Result<> sent(Result<> outcome) const;
  [[nodiscard]] Result<> frames(const Produce& produce);
  [[nodiscard]] Result<> text(std::string_view format_name, const Produce& produce);

  Socket& socket_;
  std::function<bool()> may_keep_alive_;
  bool has_body_ = true;
  bool begun_ = false;
  bool keeps_alive_ = false;
};

// To a client whose request has not been read.
void send_error(Socket& socket, unsigned status, const Error& error);

}  // namespace gridfold::api
