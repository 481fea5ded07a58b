// Checks that the Partial messages from each sender come whole and in order, at an owner or at a reducer.
#pragma once

#include <algorithm>
#include <map>
#include <tuple>

#include "schema/job_message.hpp"

namespace gridfold {

class PartialStreams {
 public:
  using Key = std::tuple<NodeId, std::uint64_t, bool>;
  [[nodiscard]] static Key key_of(NodeId sender, const wire::PartialT& partial) {
    return {sender, partial.wave, partial.merged};
  }

  // False where a message before this one was lost, or the sender has restarted. That stream then never ends.
  [[nodiscard]] bool enter(NodeId sender, const wire::PartialT& partial) {
    Stream& stream = streams_.try_emplace(key_of(sender, partial), Stream{partial.stream}).first->second;
    stream.broken = stream.broken || stream.id != partial.stream || partial.sequence != stream.next_sequence++;
    stream.open = stream.broken || partial.coverages.empty();
    return !stream.broken;
  }

  [[nodiscard]] bool all_ended() const {
    return std::ranges::none_of(streams_, [](const auto& entry) { return entry.second.open; });
  }

 private:
  struct Stream {
    std::uint64_t id = 0;
    std::uint32_t next_sequence = 0;
    bool open = false;
    bool broken = false;
  };

  std::map<Key, Stream> streams_;
};

}  // namespace gridfold
