// The API's messages as JSON text, which is also what `--report` and `status --format json` write.
#pragma once

#include <string>
#include <string_view>

#include "agent/api/health.hpp"
#include "agent/api/site.hpp"
#include "agent/api/standing_call.hpp"

namespace gridfold::api {

// A year: the longest timeout or validity that a request may state.
inline constexpr Duration kMaxRequestedSpan = std::chrono::hours(24 * 366);

struct JobCall {
  JobRequest request;
  std::string format = "json";
};

struct InquiryCall {
  Inquiry inquiry;
  std::string format = "json";
};

struct DropCall {
  std::string table;
};

struct Dropped {
  std::uint64_t rows = 0;
};

struct ClusterChanged {
  std::string message;
};

struct Invitation {
  std::string token;
};

// The calls. A job fails where it is not UTF-8, which JSON cannot carry unchanged; elsewhere such bytes become U+FFFD.
[[nodiscard]] Result<std::string> to_json(const JobCall& call);
[[nodiscard]] Result<std::string> to_json(const StandingCall& call);
[[nodiscard]] std::string to_json(const InquiryCall& call);
[[nodiscard]] std::string to_json(const InviteRequest& call);
[[nodiscard]] std::string to_json(const ClusterOrder& call);
[[nodiscard]] std::string to_json(const StoreCheck& call);
[[nodiscard]] std::string to_json(const DropCall& call);
[[nodiscard]] std::string to_json(const AccessCall& call);

enum class Spelling : bool { json, url };  // The latter is what follows a URL's question mark.

// For each of those. One with an unknown member is refused.
template <class Call>
[[nodiscard]] Result<Call> parse_call(std::string_view text, Spelling spelling = Spelling::json);

// The answers.
[[nodiscard]] std::string to_json(const StandingList& list);
[[nodiscard]] std::string to_json(const JobReport& report);
[[nodiscard]] std::string to_json(const ImportSummary& summary);
[[nodiscard]] std::string to_json(const Dropped& dropped);
[[nodiscard]] std::string to_json(const StoreReport& report);
[[nodiscard]] std::string to_json(const FleetStatus& status);
[[nodiscard]] std::string to_json(const ClusterChanged& changed);
[[nodiscard]] std::string to_json(const Invitation& invitation);
[[nodiscard]] std::string to_json(const NetworkAccess& access);
[[nodiscard]] std::string to_json(const Error& error);

// For each of those. One may have more members than we know of.
template <class Answer>
[[nodiscard]] Result<Answer> parse_json(std::string_view text);

[[nodiscard]] std::string to_json(const Health& health);  // Only written.

[[nodiscard]] unsigned http_status(Errc code);

}  // namespace gridfold::api
