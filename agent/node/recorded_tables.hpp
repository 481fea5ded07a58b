// The tables in the cluster record, as one member reads and adds them.
#pragma once

#include "agent/node/copies/copy_book.hpp"
#include "agent/node/jobs/record_calls.hpp"
#include "agent/node/membership.hpp"

namespace gridfold {

class RecordedTables {
 public:
  RecordedTables(EventLoop& loop, Membership& membership, const Store& store, const CopyBook& copy_book)
      : loop_(loop), membership_(membership), store_(store), copy_book_(copy_book) {}

  // These wait for the loop. A `proposal` is recorded where the name is new.
  [[nodiscard]] Result<std::optional<TableSchema>> definition(const std::string& name,
                                                              const std::optional<Bytes>& proposal = {});
  [[nodiscard]] Result<> agree_on(const TableSchema& table);  // Records it, or says how it clashes.
  [[nodiscard]] RecordCalls calls();

  // On the loop. A table may have been made before the node joined, while it had no coordinator, or during a DROP
  // TABLE. One whose drop the node has missed must not take the name again.
  void record_own();

  [[nodiscard]] bool has_missed_deletion(const std::string& table) const;

 private:
  EventLoop& loop_;
  Membership& membership_;
  const Store& store_;
  const CopyBook& copy_book_;
};

}  // namespace gridfold
