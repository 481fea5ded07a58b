// A Modbus device's register map: what to ask for, and what the words mean.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/ingest/datapoint.hpp"

namespace gridfold {

enum class RegisterArea : std::uint8_t { holding, input, coil, discrete };

struct RegisterType {
  std::string_view name;  // Its first letter says unsigned, signed or floating.
  std::uint16_t words;
};
inline constexpr RegisterType kRegisterTypes[] = {{"u16", 1}, {"i16", 1}, {"u32", 2}, {"i32", 2},
                                                  {"u64", 4}, {"i64", 4}, {"f32", 2}, {"f64", 4}};

struct MappedRegister {
  std::string name;
  RegisterArea area = RegisterArea::holding;
  std::uint16_t address = 0;
  RegisterType type = kRegisterTypes[0];
  bool low_word_first = false;
  double scale = 1;
  std::optional<double> missing;  // What the device sends for no value, before scaling.
};

// One request. It spans no gap, since many devices refuse an address that they do not define.
struct RegisterBlock {
  RegisterArea area;
  std::uint16_t address;
  std::uint16_t count;
  std::vector<MappedRegister> registers;
};

[[nodiscard]] std::vector<RegisterBlock> blocks_of(std::vector<MappedRegister> registers);

// `words` has `block.count` of them; a bit is a word of 0 or 1.
void add_registers(const RegisterBlock& block, std::span<const std::uint16_t> words, Datapoint& point);

}  // namespace gridfold
