#include "agent/ingest/registers.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "agent/ingest/numbers.hpp"

namespace gridfold {
namespace {

constexpr int kMaxBlockWords = 125;  // The protocol's limit.

double value_of(const MappedRegister& mapped, std::span<const std::uint16_t> words) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < words.size(); ++i)
    bits = bits << 16 | words[mapped.low_word_first ? words.size() - 1 - i : i];
  if (mapped.type.name == "f32") return as_decimal(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  if (mapped.type.name == "f64") return std::bit_cast<double>(bits);
  if (mapped.type.name[0] == 'u') return static_cast<double>(bits);
  const std::size_t unused = 64 - 16 * words.size();
  return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
}

// 2301 / 10 is 230.1, but 2301 * 0.1 is not.
double scaled(double value, double scale) {
  const double divisor = std::round(1 / scale);
  return 1 / divisor == scale ? value / divisor : value * scale;
}

}  // namespace

std::vector<RegisterBlock> blocks_of(std::vector<MappedRegister> registers) {
  std::ranges::stable_sort(registers, {},
                           [](const MappedRegister& mapped) { return std::pair(mapped.area, mapped.address); });
  std::vector<RegisterBlock> blocks;
  for (MappedRegister& mapped : registers) {
    const int end = mapped.address + mapped.type.words;
    const auto joins = [&](const RegisterBlock& block) {
      return block.area == mapped.area && mapped.address <= block.address + block.count &&
             end - block.address <= kMaxBlockWords;
    };
    RegisterBlock& block = !blocks.empty() && joins(blocks.back())
                               ? blocks.back()
                               : blocks.emplace_back(RegisterBlock{mapped.area, mapped.address, 0, {}});
    block.count = std::max(block.count, static_cast<std::uint16_t>(end - block.address));
    block.registers.push_back(std::move(mapped));
  }
  return blocks;
}

void add_registers(const RegisterBlock& block, std::span<const std::uint16_t> words, Datapoint& point) {
  for (const MappedRegister& mapped : block.registers) {
    const auto own = words.subspan(static_cast<std::size_t>(mapped.address - block.address), mapped.type.words);
    if (block.area == RegisterArea::coil || block.area == RegisterArea::discrete) {
      point.add_boolean(mapped.name, own[0] != 0);
    } else {
      const double value = value_of(mapped, own);
      point.add_number(mapped.name, value == mapped.missing ? std::nan("") : scaled(value, mapped.scale));
    }
  }
}

}  // namespace gridfold
