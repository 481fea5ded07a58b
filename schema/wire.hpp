// FlatBuffers in and out. Every buffer from a peer or a disk passes through `verified` or `unpack` before it is read.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <string_view>

#include "schema/result.hpp"
#include "schema/units.hpp"

namespace gridfold {

// False for what FlatBuffers' verifier lets through: bytes referred to so often that a few megabytes could unpack to
// terabytes, a misaligned vector, and a union that lacks the member it names.
[[nodiscard]] bool is_safe_to_unpack(ByteView buffer, const flatbuffers::TypeTable& root);

// The root table of `buffer`, which must outlive it and be aligned as the allocator aligns. `what` names it in errors.
template <class Table>
[[nodiscard]] Result<const Table*> verified(ByteView buffer, std::string_view what) {
  flatbuffers::Verifier verifier(buffer.data(), buffer.size());
  if (buffer.empty() || !verifier.VerifyBuffer<Table>(nullptr) ||
      !is_safe_to_unpack(buffer, *Table::MiniReflectTypeTable())) {
    return fail(Errc::corrupt, "{} is damaged", what);
  }
  return flatbuffers::GetRoot<Table>(buffer.data());
}

// A verified copy of `buffer` as a generated object, such as wire::TableSchemaT.
template <class Object>
[[nodiscard]] Result<Object> unpack(ByteView buffer, std::string_view what) {
  GRIDFOLD_ASSIGN(const auto* table, verified<typename Object::TableType>(buffer, what));
  Object object;
  table->UnPackTo(&object);
  return object;
}

template <class Object>
[[nodiscard]] Bytes pack(const Object& object) {
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(Object::TableType::Pack(builder, &object));
  return {builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()};
}

}  // namespace gridfold
