#include "agent/node/registrar.hpp"

#include "coordinator/election/replica.hpp"
#include "schema/limits.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

using namespace std::chrono_literals;
using Kind = wire::RequestKind;

Bytes key(std::uint32_t number) {
  Bytes bytes(RecordKey{}.size(), 1);
  bytes[0] = static_cast<std::uint8_t>(number);
  bytes[1] = static_cast<std::uint8_t>(number >> 8);
  return bytes;
}

struct Registry {
  // Whether the record changed.
  Result<bool> ask(const wire::RequestT& request) {
    GRIDFOLD_ASSIGN(std::optional<Change> change, rule_on(request, replica.record(), now));
    if (change) replica.apply(*change);
    return change.has_value();
  }
  Result<bool> invite(std::uint32_t guest, std::int64_t seconds = 60) {
    return ask({.kind = Kind::invite, .guest = key(guest), .valid_for = seconds});
  }
  Result<bool> enrol(std::uint32_t guest, const std::string& name, std::uint32_t own) {
    return ask({.kind = Kind::enrol, .name = name, .guest = key(guest), .key = key(own), .address = "a:1"});
  }

  WallTime now{std::chrono::days(20'000)};
  election::Replica replica{NodeId{1}, {.members = {{NodeId{1}, {"n1"}}}}};
};

TEST_CASE("a repeated request changes nothing, and does not open a used invitation again") {
  Registry registry;
  CHECK(must(registry.invite(1)));
  CHECK(must(registry.enrol(1, "n2", 2)));
  CHECK_FALSE(must(registry.invite(1)));
  CHECK_FALSE(must(registry.enrol(1, "n2", 2)));
  CHECK_CONTAINS(must_fail(registry.enrol(1, "n3", 3)).message, "has been used");
  CHECK_CONTAINS(must_fail(registry.enrol(1, "n3", 2)).message, "join again with --name n2");
}

TEST_CASE("an invitation ends on time, and is forgotten a day later") {
  Registry registry;
  must(registry.invite(1));
  registry.now += 60s;
  CHECK_CONTAINS(must_fail(registry.enrol(1, "n2", 2)).message, "expired");
  registry.now += 25h;
  must(registry.invite(2));
  CHECK(registry.replica.record().invitations.size() == 1);
  CHECK_CONTAINS(must_fail(registry.enrol(1, "n2", 2)).message, "expired");
}

TEST_CASE("requests beyond a limit are refused") {
  Registry registry;
  CHECK(must_fail(registry.invite(1, 0)).code == Errc::usage);
  CHECK(must_fail(registry.invite(1, INT64_MAX)).code == Errc::usage);
  CHECK(must_fail(registry.ask({.kind = Kind::invite})).code == Errc::corrupt);
  CHECK(must_fail(registry.ask({.kind = Kind{99}})).code == Errc::unsupported);
  CHECK(must_fail(registry.ask({.kind = Kind::define_table, .definition = Bytes(5 * kMegabyte)})).code == Errc::limit);
  CHECK(must_fail(registry.enrol(1, "two\nlines", 2)).code == Errc::bad_input);

  for (std::uint32_t guest = 0; guest < kMaxNodes; ++guest) must(registry.invite(guest));
  CHECK(must_fail(registry.invite(kMaxNodes)).code == Errc::limit);
  must(registry.enrol(1, "n2", 2));
  CHECK(must(registry.invite(kMaxNodes)));
}

}  // namespace
}  // namespace gridfold::test
