// The members of a call, which a user wrote: each is optional, and a wrong or an unknown one is named.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "agent/api/json.hpp"
#include "schema/result.hpp"
#include "schema/units.hpp"

namespace gridfold::api {

struct CallMember {
  using Options = std::map<std::string, std::vector<std::string>>;
  using Files = std::map<std::string, std::string>;  // In base64 in the JSON.

  std::string_view name;
  std::variant<bool*, std::string*, std::vector<std::string>*, std::uint32_t*, std::optional<std::uint64_t>*, Duration*,
               Options*, Files*>
      target;
};
using CallMembers = std::vector<CallMember>;

[[nodiscard]] Result<Json> object_in_body(std::string_view text);

// A URL has only text, so it takes the members to tell which parameters are numbers or booleans.
[[nodiscard]] Result<Json> object_in_url(std::string_view query, const CallMembers& members);

[[nodiscard]] Result<> read_members(const Json& object, const CallMembers& members);

// Leaves out spans of zero, absent sizes, and options and files where there are none.
[[nodiscard]] Json object_of(const CallMembers& members);

}  // namespace gridfold::api
