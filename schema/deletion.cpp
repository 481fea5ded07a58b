#include "schema/deletion.hpp"

#include "schema/deletion_generated.h"
#include "schema/wire.hpp"

namespace gridfold {

Bytes encode_deletion(const Deletion& deletion) {
  wire::DeletionT out{.table_name = deletion.table,
                      .drops = deletion.drops,
                      .first_time = deletion.first_time,
                      .last_time = deletion.last_time,
                      .missed = {deletion.missed.begin(), deletion.missed.end()}};
  for (const auto& [column, ids] : deletion.ids) {
    out.choices.push_back({.column = column, .ids = {ids.begin(), ids.end()}});
  }
  return pack(out);
}

Result<Deletion> decode_deletion(ByteView bytes) {
  GRIDFOLD_ASSIGN(auto in, unpack<wire::DeletionT>(bytes, "a deletion"));
  Deletion deletion{std::move(in.table_name), in.drops, in.first_time, in.last_time};
  for (const wire::IdChoiceT& choice : in.choices) deletion.ids[choice.column] = {choice.ids.begin(), choice.ids.end()};
  deletion.missed = {in.missed.begin(), in.missed.end()};
  return deletion;
}

}  // namespace gridfold
