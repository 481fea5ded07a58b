// A split from a disk or a keeper. The parts are its manifest and its blobs, and the checksums are put right, since a
// fuzzer cannot guess them and a faulty peer could send anything.
#include <xxhash.h>

#include "agent/store/split_format.hpp"
#include "schema/manifest_generated.h"
#include "schema/wire.hpp"
#include "tests/fuzz/target.hpp"

namespace gridfold::fuzz {
namespace {

const TableSchema kSplitSchema{
    .name = "t",
    .key = {{"meter", Type::text}},
    .values = {{"kw", Type::real}, {"wild", Type::real}, {"n", Type::integer}, {"state", Type::text}}};

Bytes split_seed(std::int64_t count) {
  Rows rows(kSplitSchema.values);
  for (std::int64_t row = 0; row < count; ++row) {
    std::string series;
    append_id(series, fmt::format("m{:04}", row / 7));
    append(rows.columns[Rows::kSeries], series);
    append(rows.columns[Rows::kTime], row * 60'000'000'000);
    append(rows.columns[Rows::kOrigin], row);
    Column* values = &rows.columns[Rows::kFirstValue];
    row % 5 == 4 ? append_null(values[0]) : append(values[0], row == 2 ? 1e300 : static_cast<double>(row) / 10);
    append(values[1], 1 / static_cast<double>(row + 3));
    append(values[2], row * row);
    append(values[3], fmt::format("the state is {}", row % 90));
  }
  EncodedSplit split = encode_split(rows, kSplitSchema);
  split.blobs.insert(split.blobs.begin(), split.manifest);
  return joined(split.blobs);
}

Result<Bytes> with_checksums(std::span<const Bytes> parts) {
  GRIDFOLD_ASSIGN(auto manifest, unpack<wire::ManifestT>(parts[0], "a manifest"));
  EncodedSplit split{.blobs = {parts.begin() + 1, parts.end()}};
  if (split.blobs.size() != manifest.columns.size() + 1) return fail(Errc::corrupt, "a blob is missing");
  const auto describe = [](const Bytes& blob, auto& checksum, auto& bytes) {
    checksum = XXH3_64bits(blob.data(), blob.size());
    bytes = static_cast<std::uint32_t>(blob.size());
  };
  for (std::size_t i = 0; i < manifest.columns.size(); ++i) {
    describe(split.blobs[i], manifest.columns[i].checksum, manifest.columns[i].bytes);
  }
  describe(split.blobs.back(), manifest.runs_checksum, manifest.runs_bytes);
  split.manifest = pack(manifest);
  split.name = name_of(split.manifest);
  return pack_split(split);
}

Result<> read_split(ByteView input) {
  std::ignore = unpack_split(Bytes(input.begin(), input.end()));
  GRIDFOLD_ASSIGN(const Bytes packed, with_checksums(parts_of(input)));
  GRIDFOLD_ASSIGN(const EncodedSplit split, unpack_split(packed));
  GRIDFOLD_ASSIGN(const Manifest manifest, Manifest::open(split.manifest, split.name));
  std::ignore = manifest.may_hold({"kw", 1.0, 2.0}) && manifest.may_hold({"state", "a", "z"});
  GRIDFOLD_TRY(decode_runs(split.blobs.back()));
  GRIDFOLD_TRY(rows_of(split, kSplitSchema));
  return {};
}

const Target kSplits("splits", [] { return std::vector{split_seed(1), split_seed(30), split_seed(1100)}; }, read_split);

}  // namespace
}  // namespace gridfold::fuzz
