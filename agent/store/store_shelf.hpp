// A store as a shelf of whole splits, which is how copies leave it and enter it.
#pragma once

#include <map>

#include "agent/store/store.hpp"
#include "schema/shelf.hpp"

namespace gridfold {

class StoreFile;

// Belongs in the commit in which the table loses readings unasked, so that a copy that has them does not pass for one
// that is merely behind.
[[nodiscard]] Result<> void_copy_note(StoreFile& file, const std::string& table);

// The store outlives it, and its editions.
class StoreShelf final : public Shelf {
 public:
  explicit StoreShelf(Store& store) : store_(store), vault_(*store.vault_) {}

  [[nodiscard]] std::map<std::string, std::uint64_t> revisions() const override;
  [[nodiscard]] SplitNames damaged(const std::string& table) const override;
  [[nodiscard]] Result<Edition> pin(const std::string& table) override;
  [[nodiscard]] Result<std::map<std::string, Bytes>> notes() override;
  [[nodiscard]] Result<> save_note(const std::string& table, ByteView note) override;
  [[nodiscard]] Result<SplitNames> prepare(const std::string& table, const SplitNames& splits) override;
  [[nodiscard]] Result<> stage(const std::string& table, const SplitName& name, ByteView parcel) override;
  [[nodiscard]] Result<std::uint64_t> bytes(const std::string& table) override;
  [[nodiscard]] Result<> publish(const std::string& table, ByteView schema, const SplitNames& splits,
                                 ByteView note) override;
  [[nodiscard]] Result<> merge(const std::string& table, ByteView schema, const SplitName& name, ByteView parcel,
                               const MergeTerms& terms) override;
  [[nodiscard]] Result<> repair(const std::string& table, const SplitName& name,
                                std::span<const Bytes> parcels) override;

  // Reads one more split, going round all the tables, so that `damaged` also has those that nobody has asked for.
  void check_next();

 private:
  Store& store_;
  Vault& vault_;
  std::map<std::string, std::uint64_t> staged_bytes_;  // Where they have been counted.
  std::size_t checked_tables_ = 0;
  SplitId checked_split_{};
};

}  // namespace gridfold
