// A node's requests about the cluster record's list of deletions.
#pragma once

#include <functional>

#include "agent/node/seat.hpp"
#include "schema/deletion.hpp"

namespace gridfold {

// As the coordinator has them, since this node's record may lag.
void ask_for_deletions(Seat& seat, std::string table, std::function<void(Result<Deletions>)> done);

// Signs it for the next place in the list, and has it recorded.
void order_deletion(Seat& seat, const Deletion& deletion, std::function<void(Result<>)> done);

}  // namespace gridfold
