#include "agent/store/store.hpp"

#include "agent/store/snapshot.hpp"
#include "agent/store/vault.hpp"
#include "schema/text.hpp"

namespace gridfold {

Result<std::unique_ptr<Store>> Store::open(const std::filesystem::path& folder, std::string node_name, Access access,
                                           Quota quota) {
  auto vault = std::make_unique<Vault>(folder, std::move(node_name), access, std::move(quota));
  GRIDFOLD_TRY(vault->load());
  return std::unique_ptr<Store>(new Store(std::move(vault)));
}

Store::Store(std::unique_ptr<Vault> vault) : vault_(std::move(vault)) {}
Store::~Store() = default;

const std::filesystem::path& Store::folder() const { return vault_->folder(); }
const std::string& Store::node_name() const { return vault_->node_name(); }

std::vector<StoredTable> Store::tables() const { return vault_->tables(); }

std::optional<StoredTable> Store::table(std::string_view name) const {
  std::optional<TableEntry> entry = vault_->table(name);
  return entry ? std::optional(std::move(entry->table)) : std::nullopt;
}

std::vector<Damage> Store::damaged() const { return vault_->damaged(); }

DiskUse Store::disk_use() const { return vault_->room().use(tables()); }

Result<std::shared_ptr<const Snapshot>> Store::pin(const Scan& scan) { return pin_snapshot(*vault_, scan); }

Result<std::uint64_t> Store::drop(std::string_view name) {
  const std::unique_lock lock = vault_->lock_for_writing();
  const std::optional<TableEntry> entry = vault_->table(name);
  if (!entry) {
    std::vector<std::string> known;
    for (const StoredTable& table : tables()) known.push_back(table.schema.name);
    return fail(Errc::unknown_name, "this node has no table {}; {}", name,
                known.empty() ? "it has none at all" : suggest(name, known, "tables"));
  }
  GRIDFOLD_ASSIGN(StoreFile file, vault_->open_for_writing());
  GRIDFOLD_TRY(vault_->drop(file, *entry));
  vault_->sweep(file);
  vault_->give_back(file);
  return entry->table.rows;
}

}  // namespace gridfold
