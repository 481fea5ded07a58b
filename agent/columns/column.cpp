#include "agent/columns/column.hpp"

#include <array>

namespace gridfold {

std::string_view sql_name(Type type) {
  constexpr std::array kNames{"BOOLEAN", "BIGINT", "DOUBLE", "TIMESTAMP", "VARCHAR"};
  return kNames.at(static_cast<std::size_t>(type));
}

}  // namespace gridfold
