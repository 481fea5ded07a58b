// Ids, each its own type so that the compiler catches a swap.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

namespace gridfold {

enum class NodeId : std::uint32_t {};   // Given by the cluster record, from 1, and never reused.
enum class Term : std::uint64_t {};     // One coordinator's time in office; a higher term fences a lower.
enum class StageId : std::uint64_t {};  // One run of one stage of a job; from a random start, so owners need not agree.

struct NamedNode {
  NodeId id{};
  std::string name;
};

template <class Id>
[[nodiscard]] constexpr std::underlying_type_t<Id> raw(Id id) {
  return static_cast<std::underlying_type_t<Id>>(id);
}

}  // namespace gridfold
