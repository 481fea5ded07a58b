// One node's copy of the record, with the latest changes, so that a peer a little behind is sent only those.
#pragma once

#include <deque>
#include <functional>

#include "coordinator/election/messages.hpp"

namespace gridfold::election {

using Vet = std::function<bool(const Record& offered)>;

class Replica {
 public:
  Replica(NodeId self, Record record) : self_(self), record_(std::move(record)) {}

  [[nodiscard]] const Record& record() const { return record_; }

  void apply(Change change);

  // What brings a copy stamped `held` up to this one.
  [[nodiscard]] Update update_from(RecordStamp held) const;

  // False, and nothing changes, unless the update is newer, fits this copy, and passes `vet` where there is one.
  [[nodiscard]] bool adopt(const Update& update, const Vet& vet);

 private:
  struct Step {
    RecordStamp base;
    Change change;
  };

  NodeId self_;
  Record record_;
  std::deque<Step> recent_;
};

}  // namespace gridfold::election
