#include "agent/node/copies/witness_file.hpp"

#include "agent/node/checksum.hpp"
#include "agent/node/files.hpp"
#include "schema/wire.hpp"

namespace gridfold {

copies::Witness load_witness(const std::filesystem::path& folder) {
  const std::string checked = read_small_file(folder / kWitnessFile).value_or("");
  const Bytes bytes = without_checksum({checked.begin(), checked.end()}).value_or(Bytes());
  const auto stored = unpack<wire::WitnessT>(bytes, kWitnessFile).value_or(wire::WitnessT{});
  copies::Witness witness;
  for (const wire::TestimonyT& table : stored.tables) {
    copies::Testimony& testimony = witness[table.table_name] = {.as_of = table.as_of, .dropped = table.dropped};
    for (const std::uint32_t keeper : table.keepers) testimony.keepers.insert(NodeId{keeper});
  }
  return witness;
}

Result<> save_witness(const std::filesystem::path& folder, const copies::Witness& witness) {
  wire::WitnessT stored;
  for (const auto& [name, testimony] : witness) {
    stored.tables.push_back({.table_name = name, .as_of = testimony.as_of, .dropped = testimony.dropped});
    for (const NodeId keeper : testimony.keepers) stored.tables.back().keepers.push_back(raw(keeper));
  }
  const Bytes checked = with_checksum(pack(stored));
  return replace_file(folder / kWitnessFile, std::string(checked.begin(), checked.end()), kOwnerOnly);
}

}  // namespace gridfold
