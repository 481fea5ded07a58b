// What scheduling knows of a partial's keys: the fixed parts that they fall into, and a sample of them.
#pragma once

#include <cstdint>
#include <vector>

namespace gridfold {

// A key's hash puts it in one of these parts, and a reducer takes a set of them: one bit a part.
inline constexpr std::uint32_t kKeyParts = 8;
using PartSet = std::uint8_t;
inline constexpr PartSet kAllParts = 0xFF;

// Of the shares that a partial is cut into, exactly one has it, so what must be counted once is counted there.
[[nodiscard]] constexpr bool has_first_part(PartSet parts) { return (parts & 1) != 0; }

// The smallest hashes of a set of keys. Two such samples give that of the union, and so how much two partials shrink
// when they are merged (the k-minimum-values sketch of Bar-Yossef et al., 2002).
class KeySample {
 public:
  static constexpr std::size_t kSize = 64;  // Counts are then good to about 13%.

  KeySample() = default;
  explicit KeySample(const std::vector<std::uint32_t>& hashes) { add(hashes); }

  void add(std::uint32_t hash);
  void add(const std::vector<std::uint32_t>& hashes);

  [[nodiscard]] const std::vector<std::uint32_t>& hashes() const { return smallest_; }
  [[nodiscard]] double distinct_keys() const;

 private:
  std::vector<std::uint32_t> smallest_;  // Ascending.
};

}  // namespace gridfold
