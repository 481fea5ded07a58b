// The cloud-init file with which a new gateway installs gridfold and joins by itself.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "agent/node/token.hpp"
#include "tools/field/node_list.hpp"

namespace gridfold::field {

// It holds `token`, so it is a secret until that is used or expires.
[[nodiscard]] std::string first_boot_file(const ListedNode& node, const std::string& token);

// Of the invitation in such a file; nullopt for any other text.
[[nodiscard]] std::optional<WallTime> expiry_of(std::string_view first_boot_file);

}  // namespace gridfold::field
