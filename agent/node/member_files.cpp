#include "agent/node/member_files.hpp"

#include <algorithm>

#include "agent/node/checksum.hpp"
#include "agent/node/enrolment.hpp"
#include "agent/node/files.hpp"

namespace gridfold {
namespace {

namespace fs = std::filesystem;

Result<> save(const fs::path& file, Bytes contents) {
  const Bytes checked = with_checksum(std::move(contents));
  return replace_file(file, std::string(checked.begin(), checked.end()), kOwnerOnly);
}

template <class T>
Result<T> load(const fs::path& file, Result<T> (*decode)(ByteView)) {
  GRIDFOLD_ASSIGN(const std::string checked, read_small_file(file));
  const std::optional<Bytes> contents = without_checksum({checked.begin(), checked.end()});
  if (!contents) {
    return fail(Errc::corrupt, "{} is damaged; remove {} and {}, then join again with --replace", file.string(),
                kKeyFile, kStateFile);
  }
  Result<T> value = decode(*contents);
  if (!value) return fail(value.error().code, "{}: {}", file.string(), value.error().message);
  return value;
}

}  // namespace

Result<KeyPair> load_keys(const fs::path& folder) {
  GRIDFOLD_TRY(check_private(folder / kKeyFile));
  return load(folder / kKeyFile, election::decode_key).map(KeyPair::from_secret);
}

Result<> save_keys(const fs::path& folder, const KeyPair& keys) {
  return save(folder / kKeyFile, {keys.secret_key.begin(), keys.secret_key.end()});
}

Result<election::MemberState> load_state(const fs::path& folder) {
  return load(folder / kStateFile, election::decode_state);
}

Result<> save_state(const fs::path& folder, NodeId self, const election::Vote& vote, const Record& record,
                    const election::Standing& standing) {
  return save(folder / kStateFile, election::encode_state(self, vote, record, standing));
}

Result<> mark_restored(const fs::path& folder, WallTime backed_up) {
  if (!is_enrolled(folder)) return {};
  GRIDFOLD_ASSIGN(election::MemberState state, load_state(folder));
  state.vote.abstains = true;
  state.standing.restored_from = std::max(backed_up, WallTime(std::chrono::seconds(1)));
  return save_state(folder, state.self, state.vote, state.record, state.standing);
}

Result<> check_identity(const fs::path& folder, const Config& config, const KeyPair& keys, const Member& recorded) {
  if (keys.public_key != recorded.key) {
    return fail(Errc::conflict, "{} is not the key that {} joined with; put that one back",
                (folder / kKeyFile).string(), recorded.name);
  }
  // Queries see the name as the `node` column, and it may be part of a table's key.
  if (config.name != recorded.name) {
    return fail(Errc::bad_input,
                "{0}: name is {1}, but this node joined as {2} and cannot be renamed; set name = \"{2}\"",
                (folder / kConfigFile).string(), config.name, recorded.name);
  }
  return {};
}

}  // namespace gridfold
