#include "agent/node/deletion_orders.hpp"

#include "coordinator/trust/deletion_log.hpp"

namespace gridfold {
namespace {

constexpr int kMaxNumberingTries = 16;  // Each that fails has lost its number to another operator's deletion.

struct DeletionOrder {
  Seat& seat;
  Bytes deletion;
  std::function<void(Result<>)> done;
  int tries = 0;

  void ask_for_number() {
    ++tries;
    seat.ask({.kind = wire::RequestKind::read_deletions}, [order = *this](const Result<wire::ReplyT>& reply) {
      if (!reply) return order.done(Failure(reply.error()));
      if (may_be_next_deletion(reply->next_deletion, order.seat.trust().record()))
        return order.submit(reply->next_deletion);
      order.retry({Errc::conflict, "the coordinator's list of deletions differs from this node's"});
    });
  }

  void submit(std::uint64_t number) const {
    Bytes sealed = seat.trust().sign({.kind = Order::Kind::deletion, .number = number, .brief = deletion});
    seat.ask({.kind = wire::RequestKind::record_deletion, .order = std::move(sealed)},
             [order = *this](const Result<wire::ReplyT>& reply) {
               if (reply) return order.done({});
               order.retry(reply.error());
             });
  }

  void retry(const Error& error) const {
    if (error.code != Errc::conflict || tries == kMaxNumberingTries) return done(Failure(error));
    DeletionOrder(*this).ask_for_number();
  }
};

Result<Deletions> deletions_in(const wire::ReplyT& reply) {
  Deletions deletions;
  for (const wire::ListedDeletionT& listed : reply.deletions) {
    GRIDFOLD_ASSIGN(deletions[listed.number], decode_deletion(listed.deletion));
  }
  return deletions;
}

}  // namespace

void ask_for_deletions(Seat& seat, std::string table, std::function<void(Result<Deletions>)> done) {
  seat.ask({.kind = wire::RequestKind::read_deletions, .name = std::move(table)},
           [done = std::move(done)](const Result<wire::ReplyT>& reply) { done(reply.and_then(deletions_in)); });
}

void order_deletion(Seat& seat, const Deletion& deletion, std::function<void(Result<>)> done) {
  DeletionOrder{seat, encode_deletion(deletion), std::move(done)}.ask_for_number();
}

}  // namespace gridfold
