#include "schema/wire.hpp"

#include <flatbuffers/minireflect.h>

#include <algorithm>
#include <span>

namespace gridfold {
namespace {

namespace fb = flatbuffers;

// Walks a verified buffer, and takes the size of each thing that it meets out of an allowance.
class Walk {
 public:
  explicit Walk(std::uint64_t allowance) : allowance_(allowance) {}

  bool table(const fb::Table& table, const fb::TypeTable& type) {
    for (std::size_t i = 0; i < type.num_elems; ++i) {
      const std::uint8_t* at = address_of(table, i);
      const fb::TypeCode code = type.type_codes[i];
      const auto base = static_cast<fb::ElementaryType>(code.base_type);
      const fb::TypeTable* inner = code.sequence_ref >= 0 ? type.type_refs[code.sequence_ref]() : nullptr;
      if (base == fb::ET_SEQUENCE && inner->st == fb::ST_UNION) {
        inner = member_of(*inner, address_of(table, i - 1));
        if (inner == nullptr) continue;
        if (at == nullptr) return false;  // The verifier lets a union name a member that it lacks.
      }
      if (at == nullptr) continue;
      if (!(code.is_repeating ? vector(at, base, inner) : value(at, base, inner))) return false;
    }
    return true;
  }

 private:
  static const std::uint8_t* address_of(const fb::Table& table, std::size_t field) {
    return table.GetAddressOf(fb::FieldIndexToOffset(static_cast<fb::voffset_t>(field)));
  }

  template <class T>
  static const T& follow(const std::uint8_t* at) {
    return *reinterpret_cast<const T*>(at + fb::ReadScalar<fb::uoffset_t>(at));
  }

  // Null for a member that this version does not know, which is never unpacked.
  static const fb::TypeTable* member_of(const fb::TypeTable& choices, const std::uint8_t* tag) {
    if (tag == nullptr || *tag == 0 || *tag >= choices.num_elems) return nullptr;
    return choices.type_refs[choices.type_codes[*tag].sequence_ref]();
  }

  static bool is_table(fb::ElementaryType base, const fb::TypeTable* type) {
    return base == fb::ET_SEQUENCE && type->st == fb::ST_TABLE;
  }

  static std::size_t alignment_of(fb::ElementaryType base, const fb::TypeTable* type) {
    if (base != fb::ET_SEQUENCE || type->st != fb::ST_STRUCT) return fb::InlineSize(base, type);
    std::size_t alignment = 1;
    for (const fb::TypeCode code : std::span(type->type_codes, type->num_elems)) {
      const fb::TypeTable* inner = code.sequence_ref >= 0 ? type->type_refs[code.sequence_ref]() : nullptr;
      alignment = std::max(alignment, alignment_of(static_cast<fb::ElementaryType>(code.base_type), inner));
    }
    return alignment;
  }

  bool value(const std::uint8_t* at, fb::ElementaryType base, const fb::TypeTable* type) {
    if (base == fb::ET_STRING) return spend(follow<fb::String>(at).size());
    return !is_table(base, type) || (spend(sizeof(fb::soffset_t)) && table(follow<fb::Table>(at), *type));
  }

  bool vector(const std::uint8_t* at, fb::ElementaryType base, const fb::TypeTable* type) {
    const auto& items = follow<fb::Vector<std::uint8_t>>(at);
    const std::size_t item_bytes = fb::InlineSize(base, type);
    if (!spend(std::uint64_t{items.size()} * item_bytes)) return false;
    // The verifier checks only the length's alignment, and on ARM a misaligned load can trap.
    if (items.size() > 0 && reinterpret_cast<std::uintptr_t>(items.Data()) % alignment_of(base, type) != 0)
      return false;
    if (base != fb::ET_STRING && !is_table(base, type)) return true;
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (!value(items.Data() + i * item_bytes, base, type)) return false;
    }
    return true;
  }

  bool spend(std::uint64_t bytes) {
    if (bytes > allowance_) return false;
    allowance_ -= bytes;
    return true;
  }

  std::uint64_t allowance_;
};

}  // namespace

bool is_safe_to_unpack(ByteView buffer, const fb::TypeTable& root) {
  return Walk(buffer.size()).table(*fb::GetRoot<fb::Table>(buffer.data()), root);
}

}  // namespace gridfold
