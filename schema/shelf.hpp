// A store as copying sees it: tables of whole splits, and one note for each table.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "schema/deletion.hpp"
#include "schema/result.hpp"
#include "schema/split_name.hpp"
#include "schema/units.hpp"

namespace gridfold {

using SplitNames = std::set<SplitName>;

// A whole table at one moment. Its splits stay readable for as long as it is held.
struct Edition {
  Bytes schema;                   // Empty where there is no such table.
  std::vector<SplitName> splits;  // Oldest first.
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;

  // A split as a parcel, which is opaque outside the store. Errc::corrupt where it is damaged.
  std::function<Result<Bytes>(const SplitName&)> read;
};

struct MergeTerms {
  bool prevails = false;          // Where both have a value for a reading, the parcel's stays.
  std::vector<Deletion> deleted;  // The parcel's rows that these take are left out.
};

// One thread uses it at a time. Every parcel is checked against its name. A call that fails changes no table.
class Shelf {
 public:
  virtual ~Shelf() = default;

  // For each table, a number that changes whenever the table does. From memory, as is `damaged`.
  [[nodiscard]] virtual std::map<std::string, std::uint64_t> revisions() const = 0;
  [[nodiscard]] virtual SplitNames damaged(const std::string& table) const = 0;
  [[nodiscard]] virtual Result<Edition> pin(const std::string& table) = 0;

  // Notes are in the same file as the tables, so a file that goes back in time takes its notes along.
  // A table that loses readings unasked has its note voided: it then reads as empty.
  [[nodiscard]] virtual Result<std::map<std::string, Bytes>> notes() = 0;

  // An empty note erases the old one. Any other is refused with Errc::conflict while the old one is void.
  [[nodiscard]] virtual Result<> save_note(const std::string& table, ByteView note) = 0;

  // Staged splits outlast a restart, and no query sees them. `prepare` erases those that are not in `splits`, and gives
  // the ones that the table has neither published nor staged.
  [[nodiscard]] virtual Result<SplitNames> prepare(const std::string& table, const SplitNames& splits) = 0;
  [[nodiscard]] virtual Result<> stage(const std::string& table, const SplitName& name, ByteView parcel) = 0;
  [[nodiscard]] virtual Result<std::uint64_t> bytes(const std::string& table) = 0;  // Published and staged.

  // Makes the table exactly `splits` and saves the note, in one durable commit. An empty schema drops the table.
  [[nodiscard]] virtual Result<> publish(const std::string& table, ByteView schema, const SplitNames& splits,
                                         ByteView note) = 0;

  // Adds a parcel's readings as any write does.
  [[nodiscard]] virtual Result<> merge(const std::string& table, ByteView schema, const SplitName& name,
                                       ByteView parcel, const MergeTerms& terms) = 0;

  // Puts sound splits in the place of the damaged one that they make up: itself, or the batches that a log has lost.
  [[nodiscard]] virtual Result<> repair(const std::string& table, const SplitName& name,
                                        std::span<const Bytes> parcels) = 0;
};

}  // namespace gridfold
