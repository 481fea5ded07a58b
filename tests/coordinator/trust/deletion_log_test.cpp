// Who may add to the record's list of deletions, and how it stays bounded.
#include "coordinator/trust/deletion_log.hpp"

#include "tests/coordinator/trust/signed_cluster.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

struct DeletionLog : SignedCluster {
  static Bytes order(NodeId issuer, std::uint64_t number, const Deletion& deletion) {
    return sign(issuer, {.kind = Order::Kind::deletion, .number = number, .brief = encode_deletion(deletion)});
  }
  void log(const Deletion& deletion) {
    apply_change(record, must(log_deletion(order(kOperator, next_deletion(record), deletion), trust)).value());
  }

  Trust trust = trust_of(kOperator);
};

TEST_CASE_FIXTURE(DeletionLog, "only an operator's deletion is recorded, once, and a drop frees the table's name") {
  record.tables = {{"t", {1}}, {"u", {2}}};
  CHECK(!log_deletion(order(kThief, 1, {.table = "t"}), trust));
  log({.table = "u"});
  log({.table = "t", .drops = true});
  CHECK(record.tables == std::map<std::string, Bytes>{{"u", {2}}});
  CHECK(!must(log_deletion(record.deletions.at(2), trust)));
  CHECK(must_fail(log_deletion(order(kDeputy, 2, {.table = "u"}), trust)).code == Errc::conflict);
  CHECK(must(election::decode_state(election::encode_state(kOperator, {}, record))).record.deletions ==
        record.deletions);
}

TEST_CASE_FIXTURE(DeletionLog, "the oldest deletions make room, and a recovery uses no number again") {
  for (int count = 0; count < 30; ++count) log({.table = "t", .ids = {{"meter", {std::string(15'000, 'm')}}}});
  CHECK(record.deletions.size() == 16);
  CHECK(record.deletions.rbegin()->first == 30);
  record.deletions.clear();
  record.stamp.term = Term{kTermsPerEpoch};
  CHECK(next_deletion(record) > 30);
}

TEST_CASE_FIXTURE(DeletionLog, "an operator signs only for a number near its own record's next") {
  log({.table = "t"});
  record.deletions[5000] = order(kThief, 5000, {.table = "t"});
  CHECK(may_be_next_deletion(2, record));
  CHECK(may_be_next_deletion(5, record));
  CHECK(!may_be_next_deletion(1, record));
  CHECK(!may_be_next_deletion(5001, record));
}

}  // namespace
}  // namespace gridfold::test
