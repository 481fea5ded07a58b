#include "agent/node/enrolment.hpp"

#include "agent/node/member_files.hpp"
#include "agent/node/token.hpp"
#include "tests/agent/node/live_cluster.hpp"

namespace gridfold::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

TEST_CASE("founding keeps the folder's files, hides the key, and happens once") {
  const Scratch folder;
  folder.write("store.db", "rows");
  const Config config = loopback_config("n1");
  CHECK_FALSE(is_enrolled(folder.path()));
  CHECK(must(found_cluster(folder.path(), config)).advertise == config.listen);
  CHECK(is_enrolled(folder.path()));
  CHECK(must(load_config(folder.path())) == config);
  CHECK(read_file(folder.path() / "store.db") == "rows");
  CHECK(fs::status(folder.path() / kKeyFile).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK_CONTAINS(must_fail(found_cluster(folder.path(), config)).message, "in a cluster already");
}

TEST_CASE("a refused join says why, and leaves no folder") {
  LiveCluster cluster(1);
  const auto refusal = [&](const std::string& name, const std::string& token) {
    const Error error = must_fail(join_cluster(cluster.folder("new") / "deep", loopback_config(name), token));
    CHECK_FALSE(fs::exists(cluster.folder("new")));
    return error.message;
  };
  const std::string brief = must(cluster["n1"].invite({1s}));
  const std::string token = must(cluster["n1"].invite());
  CHECK_CONTAINS(refusal("n1", token), "has a node named n1 already");
  must(cluster.join("n2", token));
  CHECK_CONTAINS(refusal("n2", token), "has been used, by n2");
  cluster.start("n2");
  CHECK(eventually([&] { return refusal("n3", token).find("has been used or withdrawn") != std::string::npos; }));
  CHECK_CONTAINS(refusal("n3", token.substr(0, 90)), "cut short");
  CHECK_CONTAINS(refusal("n3", "hello"), "no invitation");
  std::this_thread::sleep_for(1s);
  CHECK_CONTAINS(refusal("n3", brief), "has expired");
  cluster.stop("n1");
  CHECK_CONTAINS(refusal("n3", token), "cannot reach the cluster: cannot connect to 127.");
}

TEST_CASE("a join whose answer was lost can be repeated, with the same invitation or a new one") {
  LiveCluster cluster(1);
  const std::string token = must(cluster["n1"].invite());
  must(cluster.join("n2", token));
  for (const std::string& again : {token, must(cluster["n1"].invite())}) {
    fs::remove(cluster.folder("n2") / kStateFile);
    must(cluster.join("n2", again));
  }
  cluster.start("n2");
  CHECK(eventually([&] { return count_up(cluster["n1"].status()) == 2; }));
  CHECK(cluster["n1"].status().nodes.size() == 2);
}

TEST_CASE("a token is one shell word, survives wrapping, and notices any slip") {
  const Token token{KeyPair::generate().secret_key,
                    WallTime(5'000'000'000s),
                    {{.key = {1}, .address = "a:1"}, {.key = {2}, .address = "[::1]:2"}},
                    {7, 8}};
  const std::string text = encode_token(token);
  CHECK(run_shell("printf %s " + text).out == text);
  const Token read = must(decode_token(" " + text.substr(0, 40) + "\r\n" + text.substr(40) + "\n"));
  CHECK(read.guest == token.guest);
  CHECK(read.anchor == token.anchor);
  CHECK(read.expires == token.expires);
  REQUIRE(read.hosts.size() == 2);
  CHECK(read.hosts[1].key == token.hosts[1].key);
  CHECK(read.hosts[1].address == "[::1]:2");
  for (std::size_t i = 0; i < text.size(); ++i) {
    std::string slipped = text;
    slipped[i] = slipped[i] == 'A' ? 'B' : 'A';
    CHECK_FALSE(decode_token(slipped));
    CHECK_FALSE(decode_token(text.substr(0, i)));
  }
}

}  // namespace
}  // namespace gridfold::test
