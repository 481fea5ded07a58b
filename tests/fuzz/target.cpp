#include "tests/fuzz/target.hpp"

#include <algorithm>
#include <array>

namespace gridfold::fuzz {
namespace {

constexpr std::array<std::uint8_t, 4> kMark{0xDE, 0xC0, 0xAD, 0xE5};

std::vector<const Target*>& registry() {
  static std::vector<const Target*> all;
  return all;
}

}  // namespace

Target::Target(std::string_view name, Seeds seeds, Run run) noexcept : name(name), seeds(seeds), run(run) {
  registry().push_back(this);
}

std::span<const Target* const> targets() { return registry(); }

Bytes joined(const std::vector<Bytes>& parts) {
  Bytes input;
  for (const Bytes& part : parts) {
    if (&part != parts.data()) input.insert(input.end(), kMark.begin(), kMark.end());
    input.insert(input.end(), part.begin(), part.end());
  }
  return input;
}

std::vector<Bytes> parts_of(ByteView input) {
  std::vector<Bytes> parts;
  for (auto first = input.begin();;) {
    const auto mark = std::search(first, input.end(), kMark.begin(), kMark.end());
    parts.emplace_back(first, mark);
    if (mark == input.end()) return parts;
    first = mark + kMark.size();
  }
}

}  // namespace gridfold::fuzz
