// The limits that several folders share. One that a single folder enforces stands beside its code.
#pragma once

#include <cstdint>

namespace gridfold {

inline constexpr std::uint32_t kMaxNodes =
    4096;  // Three times the largest fleet planned for; a join beyond is refused.
inline constexpr std::uint32_t kMaxColumns = 1024;   // Of a table or a result; more is refused.
inline constexpr std::uint32_t kMaxNameBytes = 128;  // Of a node, table or column; longer is refused.

inline constexpr std::uint32_t kMaxSplitRows = 1U << 17;     // Bounds decoding; a column that claims more is corrupt.
inline constexpr std::uint32_t kMaxSplitBytes = 4U << 20;    // All encoded columns of a split; writers cut before it.
inline constexpr std::uint32_t kMaxPieceBytes = 4U << 20;    // One piece of a partial; they aim at a sixteenth of it.
inline constexpr std::uint32_t kMaxMessageBytes = 8U << 20;  // Between two nodes; a larger message is refused.
static_assert(kMaxSplitBytes < kMaxMessageBytes && kMaxPieceBytes < kMaxMessageBytes, "each travels in one message");

}  // namespace gridfold
