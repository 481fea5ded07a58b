// The roles, as users spell them.
#pragma once

#include <array>
#include <string_view>

#include "coordinator/election/record.hpp"
#include "schema/result.hpp"
#include "schema/text.hpp"

namespace gridfold {

inline constexpr std::array<std::string_view, 3> kRoleNames{"member", "operator", "client"};

[[nodiscard]] inline std::string_view role_name(MemberRole role) {
  return raw(role) < kRoleNames.size() ? kRoleNames[raw(role)] : "unknown";
}

[[nodiscard]] inline Result<MemberRole> parse_role(std::string_view name) {
  for (std::size_t role = 0; role < kRoleNames.size(); ++role) {
    if (kRoleNames[role] == name) return static_cast<MemberRole>(role);
  }
  return fail(Errc::usage, "there is no role {}; {}", name,
              suggest(name, std::vector<std::string>(kRoleNames.begin(), kRoleNames.end()), "roles"));
}

}  // namespace gridfold
