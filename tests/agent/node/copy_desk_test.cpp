// Real stores that are copied, damaged, repaired and lost, with time under the test's control.
#include "agent/node/copies/copy_desk.hpp"

#include "agent/node/backup.hpp"
#include "agent/node/copies/stand_ins.hpp"
#include "agent/store/store_file.hpp"
#include "schema/wire.hpp"
#include "tests/agent/store/series.hpp"
#include "tests/coordinator/trust/signed_cluster.hpp"

namespace gridfold::test {
namespace {

using namespace std::chrono_literals;

struct DeskNode {
  NodeId id{};
  Scratch folder;
  Config config;
  std::unique_ptr<Store> store;
  std::optional<CopyBook> book;
  std::optional<CopyDesk> desk;
  std::vector<std::pair<NodeId, Bytes>> inbox;
  std::vector<KeptCopy> kept;

  void stop() {
    desk.reset();
    book.reset();
    store.reset();
  }
};

// n2 keeps n1's table: a split of the meter a, and three batches in the log.
struct Desks : SignedCluster {
  Desks() {
    origin.config.tables["t"].copies = 2;
    start(origin);
    start(keeper);

    for (const char* meter : {"a", "b", "c", "d"}) must(write_series(*origin.store, meter, 0, 10, 1));
    run(20s);
    REQUIRE(keeper.kept.size() == 1);
  }

  void start(DeskNode& node, std::set<std::string> lacking = {}) {
    node.stop();
    node.store = must(Store::open(node.folder.path(), record.name_of(node.id)));
    node.book.emplace(node.folder.path(), node.config);
    node.book->update(std::make_shared<const copies::Notary>(record, node.id, signer(node.id)));
    node.desk.emplace(node.id, std::move(lacking), node.config, *node.store, *node.book, now);
  }

  void step(DeskNode& node, DeskNode& peer, std::optional<copies::CopyCensus> census = {}) const {
    CopyDesk::News news{.around = {.notary = node.book->notary()},
                        .messages = std::exchange(node.inbox, {}),
                        .census = std::move(census)};
    news.peers.emplace()[peer.id] = {record.name_of(peer.id)};
    const CopyDesk::Outcome outcome = node.desk->step(std::move(news), now);
    for (const auto& envelope : outcome.output.messages) peer.inbox.emplace_back(node.id, pack(envelope.message));
    node.kept = outcome.kept;
  }

  void run(Duration span) {
    for (const Instant end = now + span; now < end; now += 1s) {
      step(origin, keeper);
      step(keeper, origin);
    }
  }

  static sqlite::Connection file_in(const std::filesystem::path& folder) {
    return must(sqlite::Connection::open(folder / kStoreFile, sqlite::Mode::existing));
  }
  static void damage_first_split(const std::filesystem::path& folder) {
    must(file_in(folder).script(
        "UPDATE blobs SET content = zeroblob(length(content)) WHERE id = (SELECT min(id) + 2 FROM blobs)"));
  }

  static Result<double> sum_in(const Result<std::shared_ptr<const Snapshot>>& snapshot) {
    if (!snapshot) return Failure(snapshot.error());
    for (std::size_t split = 0; split < (*snapshot)->splits().size(); ++split) GRIDFOLD_TRY((*snapshot)->read(split));
    return sum_of(**snapshot);
  }
  [[nodiscard]] Result<double> own_sum() const {
    GRIDFOLD_TRY(origin.book->check_whole(*origin.store, "t"));
    return sum_in(origin.store->pin({"t", {{"kw"}}}));
  }

  Instant now{1000h};
  DeskNode origin{kOperator};
  DeskNode keeper{kMember};
};

TEST_CASE_FIXTURE(Desks, "a keeper reads its copies by itself, a split a minute, and has a damaged one sent again") {
  const std::filesystem::path copy = keeper.folder.path() / "copies/1";
  const auto is_damaged = [&] {
    return must(file_in(copy).integer("SELECT count(*) FROM blobs WHERE content = zeroblob(length(content))")) > 0;
  };
  damage_first_split(copy);
  run(kSplitCheckGap / 2);
  CHECK(is_damaged());
  run(kSplitCheckGap);
  CHECK(!is_damaged());
  CHECK(must(sum_in(keeper.book->pin(origin.id, {"t", {{"kw"}}}))) == 40);
}

TEST_CASE_FIXTURE(Desks, "copies of all tables cover one that appears later, and restore one whose name is lost") {
  origin.config.copies = 2;
  origin.config.tables["t"].copies = 1;
  start(origin);
  run(20s);
  CHECK(keeper.kept.empty());

  origin.config.tables.clear();
  must(origin.store->drop("t"));
  start(origin);
  run(20s);
  must(write_series(*origin.store, "a", 0, 10, 1));
  run(20s);
  REQUIRE(keeper.kept.size() == 1);

  origin.stop();
  for (const auto& entry : std::filesystem::directory_iterator(origin.folder.path()))
    std::filesystem::remove_all(entry);
  start(origin, {copies::kUnlistedTables});
  run(20s);
  CHECK(must_fail(own_sum()).code == Errc::missing_node);
  copies::CopyCensus census{.tables = {"t"}};
  SUBCASE("its keeper has said so") { census.keepers["t"] = {keeper.id}; }
  SUBCASE("its keeper has not been heard") { census.unheard = {keeper.id}; }
  step(origin, keeper, census);
  CHECK(must_fail(own_sum()).code == Errc::missing_node);
  run(20s);
  CHECK(must(own_sum()) == 10);
}

TEST_CASE_FIXTURE(Desks, "a standing job's results have a copy, also where their heading does not speak of copies") {
  origin.config.tables["sums"].keep_days = 400;
  start(origin);
  must(Writer(*origin.store)
           .commit({.name = "sums", .kind = TableKind::results, .key = {{"job", Type::text}}, .zone = "UTC"}, {}));
  run(20s);
  CHECK(std::ranges::count(keeper.kept, "sums", &KeptCopy::table) == 1);
}

TEST_CASE_FIXTURE(Desks, "damage on the origin is repaired from the keeper, with no command") {
  const auto damage_log = [&](std::size_t bytes) {
    must(file_in(origin.folder.path()).write_blob("logs", "content", 1, 40, Bytes(bytes, 0xFF)));
  };
  double sum = 40;
  SUBCASE("a split") { damage_first_split(origin.folder.path()); }
  SUBCASE("one batch of the log") { damage_log(100); }
  SUBCASE("all the log") { damage_log(4000); }
  SUBCASE("a log that a write has sealed since") {
    damage_log(4000);
    must(write_series(*origin.store, "e", 100, 2, 1));
    sum += 2;
  }
  CHECK_CONTAINS(must_fail(own_sum()).message, "has a damaged split");
  run(30s);
  CHECK(must(own_sum()) == sum);
  must(write_series(*origin.store, "f", 200, 1, 1));
  run(20s);
  CHECK(keeper.kept.at(0).rows == sum + 1);
}

TEST_CASE_FIXTURE(Desks, "a store file that is put back gives no answer until it is whole") {
  origin.stop();
  const std::string older = read_file(origin.folder.path() / kStoreFile);
  start(origin);
  must(write_series(*origin.store, "e", 0, 1, 1));
  run(20s);
  origin.stop();
  origin.folder.write(kStoreFile, older);
  start(origin);
  CHECK(must_fail(own_sum()).code == Errc::missing_node);
  run(20s);
  CHECK(must(own_sum()) == 41);
}

TEST_CASE_FIXTURE(Desks, "a table that is dropped after a salvage stays dropped, and its keeper's folder goes") {
  origin.stop();
  must(salvage(origin.folder.path()));
  start(origin);
  CHECK(must_fail(own_sum()).code == Errc::missing_node);  // That is what holds a drop back.
  run(20s);
  CHECK(must(own_sum()) == 40);
  must(origin.store->drop("t"));
  start(origin);
  run(20s);
  CHECK(origin.store->tables().empty());
  CHECK(std::filesystem::is_empty(keeper.folder.path() / "copies"));
}

TEST_CASE_FIXTURE(Desks, "a copy stands in only for the node that signed it, and on the keeper that it was given to") {
  NamedNode missing{origin.id, "n1"};
  NodeId claimant = keeper.id;
  Deletions deletions;
  bool stands_in = false;
  SUBCASE("the true one") { stands_in = true; }
  SUBCASE("claimed by another member") { claimant = kThief; }
  SUBCASE("said to be newer") { keeper.kept[0].as_of += 1; }
  SUBCASE("of a table that was dropped") { deletions[1] = {.table = "t", .drops = true}; }
  SUBCASE("of an id that was given out again") { record.members.at(origin.id).signer = signer(NodeId{77}).key(); }
  SUBCASE("of a former node of that name") {
    remove(record, origin.id, {});
    add(record, kDeputy, MemberRole::member).name = "n1";
    missing.id = record.last_id();
  }
  keeper.book->update(std::make_shared<const copies::Notary>(record, keeper.id, signer(keeper.id)));
  FleetStatus status{.nodes = {{.name = record.name_of(claimant), .vitals = Vitals{.kept = keeper.kept}}}};
  keeper.book->name_origins(status);
  CHECK(status.nodes[0].vitals->kept[0].origin == (missing.id == origin.id ? "n1" : "n1 (former)"));

  JobReport report{.nodes = {{.name = record.name_of(claimant), .id = claimant}},
                   .missing = {{missing.id, missing.name}}};
  const copies::Notary& notary = *keeper.book->notary();
  CHECK(must(choose_stand_ins(status, "t", report, notary, deletions)).contains(missing.id) == stands_in);
  if (!stands_in) return;
  CHECK_CONTAINS(must_fail(choose_stand_ins(status, "t", report, notary, fail(Errc::io, "no coordinator"))).message,
                 "cannot stand in without the list of deletions: no coordinator");
}

TEST_CASE_FIXTURE(Desks, "a stand-in applies only the deletions that the very copy which it reads has not heard of") {
  const Deletions deletions{{1, {.table = "t", .ids = {{"meter", {"a"}}}}}};
  const auto sum = [&] { return must(sum_in(keeper.book->pin(origin.id, {"t", {{"kw"}}}, deletions))); };
  CHECK(sum() == 30);
  record.deletions[1] =
      sign(kOperator, {.kind = Order::Kind::deletion, .number = 1, .brief = encode_deletion(deletions.at(1))});
  start(origin);
  run(20s);
  CHECK(sum() == 40);
}

TEST_CASE_FIXTURE(Desks, "a witness that could not be written is written later") {
  const std::filesystem::path file = origin.folder.path() / "copies.state";
  REQUIRE(std::filesystem::remove(file));
  std::filesystem::create_directory(file);
  must(write_series(*origin.store, "e", 0, 1, 1));
  run(20s);
  std::filesystem::remove(file);
  run(1min);
  CHECK(std::filesystem::is_regular_file(file));
}

}  // namespace
}  // namespace gridfold::test
