#include "agent/store/store.hpp"

#include "agent/store/snapshot.hpp"
#include "agent/store/vault.hpp"

namespace gridfold {

Result<std::unique_ptr<Store>> Store::open(const std::filesystem::path& folder, std::string node_name, Access access) {
  auto vault = std::make_unique<Vault>(folder, std::move(node_name), access);
  GRIDFOLD_TRY(vault->load());
  return std::unique_ptr<Store>(new Store(std::move(vault)));
}

Store::Store(std::unique_ptr<Vault> vault) : vault_(std::move(vault)) {}
Store::~Store() = default;

const std::filesystem::path& Store::folder() const { return vault_->folder(); }

std::vector<StoredTable> Store::tables() const { return vault_->tables(); }

std::optional<StoredTable> Store::table(std::string_view name) const {
  std::optional<TableEntry> entry = vault_->table(name);
  return entry ? std::optional(std::move(entry->table)) : std::nullopt;
}

Result<std::shared_ptr<const Snapshot>> Store::pin(const Scan& scan) { return pin_snapshot(*vault_, scan); }

}  // namespace gridfold
