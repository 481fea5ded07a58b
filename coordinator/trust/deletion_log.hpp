// The cluster record's list of DELETEs and DROPs, each signed by an operator. A copy says which it has heard of, and
// whoever reads the copy applies the later ones.
#pragma once

#include <optional>

#include "coordinator/trust/trust.hpp"
#include "schema/deletion.hpp"

namespace gridfold {

// Of all recorded deletions together, which is about a thousand. Every node stores them, so the oldest make room.
inline constexpr std::size_t kMaxDeletionLogBytes = 256'000;

// The number that the next one must be signed for. A recovery may lose some, but their numbers are not used again.
[[nodiscard]] std::uint64_t next_deletion(const Record& record);

// Whether an operator with this record may sign for the number that a coordinator names. One that is too low would
// pass for heard of already, and one that is too high would make later ones do so.
[[nodiscard]] bool may_be_next_deletion(std::uint64_t number, const Record& record);

// What records a signed deletion; nullopt where it is recorded already. Errc::conflict where its number is taken.
[[nodiscard]] Result<std::optional<Change>> log_deletion(const Bytes& signed_order, const Trust& trust);

[[nodiscard]] Result<Deletion> read_deletion(ByteView signed_order);  // Checks no signature.

// Whether one who is or was an operator signed it for that place in the list.
[[nodiscard]] bool is_genuine_deletion(std::uint64_t number, ByteView signed_order, const Record& record);

}  // namespace gridfold
