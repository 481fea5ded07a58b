// The three roles and an operator's commands, on real agents that are set up as a user would.
#include "tests/agent/node/live_cluster.hpp"

namespace gridfold::test {
namespace {

constexpr std::string_view kPrelude = R"sh(
  set -e
  trap 'kill -9 $(cat ./*.pid) 2>/dev/null || true; wait' EXIT
  await() { for _ in $(seq 600); do if "$@" >/dev/null 2>await.err; then return; fi; sleep 0.1; done; "$@"; }
  start() { gridfold agent --data $1 >$1.log 2>&1 & echo $! >$1.pid; await gridfold status --data $1; }
  stop() { kill -9 $(cat $1.pid); wait $(cat $1.pid) || true; rm $1.pid; }
  invite() { await sh -c "gridfold invite --data a --role $1 >token"; }
  put() { printf 'time,meter,kw\n2024-01-01 00:00,%s,%s\n' $1 $2 | gridfold import --data $1 r - $3 $4; }
  sum() { node=$1; shift; gridfold sql --data $node --format csv "$@" 'SELECT sum(kw) FROM r' | tail -1; }
  sums_to() { [ "$(sum $1)" = $2 ]; }
  refused() { if "$@" 2>&1; then echo 'not refused'; fi; }
)sh";

Finished run_agents(std::string_view steps) {
  const Scratch scratch;
  std::string script = fmt::format("cd {}; PATH={}:$PATH\n", shell_quoted(scratch.path().native()),
                                   shell_quoted(std::filesystem::path(GRIDFOLD_BINARY).parent_path().native()));
  for (const char* node : {"A", "B", "C", "D"}) script += fmt::format("{}={}\n", node, loopback_config("n").listen);
  Finished run = run_shell(script + std::string(kPrelude) + std::string(steps));
  REQUIRE_MESSAGE(run.status == 0, run.out, run.err);
  return run;
}

TEST_CASE("operators and clients query, members do not, and a dead gateway is replaced or retired") {
  const Finished run = run_agents(R"sh(
    gridfold init --data a --name a --listen $A >recovery.key; start a
    invite member; gridfold join $(cat token) --data b --name b --listen $B; start b
    invite client; gridfold join $(cat token) --data c --name c --listen $C; start c
    put a 1; put b 2
    await sums_to c 3
    echo "b alone: $(sum b --local)"
    refused gridfold sql --data b 'SELECT sum(kw) FROM r'
    refused gridfold revoke --data b a
    refused put c 4
    cut -d' ' -f2- b/audit.log | sort -u
    gridfold status --data a | tr -s ' '
    stop c; await sums_to a 3

    stop b; invite member
    await gridfold join $(cat token) --data d --replace b --listen $D; start d
    put d 4; await sums_to a 5
    await sh -c 'gridfold retire --data a b 2>&1 </dev/null | grep "r: 1 row"'
    refused gridfold retire --data a b </dev/null
    refused gridfold forget --data a r
    gridfold retire --data a b --yes 2>&1; await sums_to a 1

    gridfold drop --data a r --yes; await gridfold forget --data a r
    put a 8 --tz Europe/Paris; await sums_to a 8
    gridfold invite --data a --recovery-key recovery.key | cut -c1-4
  )sh");
  for (const char* expected :
       {"b alone: 2", "b is a member, and only an operator may query the fleet; that is a",
        "only an operator may revoke", "c is a client, which stores nothing", "\nc: sql on r\n",
        "\nb: local sql SELECT sum(kw) FROM r\n", " operator coordinator ", " client ",
        "this would retire b for good; say --yes", "r is still on a and b", "r: 1 row\nb is retired", "\ngf1_\n"}) {
    CHECK_CONTAINS(run.out, expected);
  }
}

TEST_CASE("a voter that is only a member owns detached jobs, which an operator lists, cancels and fetches") {
  const Finished run = run_agents(R"sh(
    jobs_at() { gridfold jobs --format csv --data "$@"; }
    detach() { gridfold sql --data a --detach "$@"; }
    gridfold init --data a --name a --listen $A >recovery.key; start a
    invite member; gridfold join $(cat token) --data b --name b --listen $B
    printf '[table.secret]\nexport = "never"\n' >>b/gridfold.toml; start b
    invite member; gridfold join $(cat token) --data c --name c --listen $C; start c
    put a 1; put b 2; put c 4
    printf 'time,meter,kw\n2024-01-01 00:00,m,1\n' | gridfold import --data b secret -
    await gridfold voters --data a b
    await sh -c 'gridfold status --data a --format json | jq -e "[.nodes[] | select(.voter) | .name] == [\"b\"] and .coordinator == \"b\""'
    await sums_to a 7
    refused jobs_at a $(detach 'SELECT * FROM secret') --result
    refused detach 'DELETE FROM r'
    refused gridfold sql --data b --detach 'SELECT sum(kw) FROM r'

    stop c
    doomed=$(detach --wait 1h --timeout 2s 'SELECT min(kw) FROM r')
    job=$(detach --wait 1h --timeout 2s --queue reports --priority 7 'SELECT sum(kw) AS total FROM r')
    jobs_at a
    gridfold cancel --data a $doomed 2>&1
    refused jobs_at a $doomed --result
    stop a; start c; start a
    await jobs_at a $job --result; jobs_at a $job --result
    jobs_at a $job --attempts
    refused jobs_at c $job --result
    stop b; start b
    await jobs_at a $job --result; echo "again: $(jobs_at a $job --result | tail -1)"
    grep 'sql on r for a' c/audit.log
    printf 'X' | dd of=b/results/${job#b-}.rows bs=1 seek=20 conv=notrunc 2>/dev/null
    refused jobs_at a $job --result
    gridfold cancel --data a $job 2>&1; test ! -e b/results/${job#b-}.rows
  )sh");
  for (const char* expected :
       {"export = \"never\" here", "only an operator can own this job", "b is a member, and only an operator may query",
        ",running,", ",reports,7,a,true,sql SELECT sum(kw)", " is cancelled\n", "the job was cancelled by a",
        "total\n7\n", ",own,c,0,1,", "c is a member, and only an operator may ask", "again: 7", "not confirmed by c,",
        "the result is damaged on b", "its result is now removed"}) {
    CHECK_CONTAINS(run.out, expected);
  }
  CHECK(run.out.find("not refused") == std::string::npos);
}

TEST_CASE("where the only operator is a laptop, members host its standing jobs, and still cannot query the fleet") {
  const Finished run = run_agents(R"sh(
    add() { gridfold standing add --data c --every 1s --from 2024-01-01T00:00:00Z --until 2024-01-01T00:00:01Z --late 1h "$@"; }
    has() { [ "$(gridfold sql --data $1 --format csv $2 'SELECT sum(kw) FROM sums' | tail -1)" = $3 ]; }
    gridfold init --data a --name a --listen $A >recovery.key; start a
    invite member; gridfold join $(cat token) --data b --name b --listen $B; start b
    invite member; gridfold join $(cat token) --data d --name d --listen $D; start d
    invite client; gridfold join $(cat token) --data c --name c --listen $C; start c
    await gridfold voters --data c b
    await sh -c 'gridfold status --data c --format json | jq -e "[.nodes[] | select(.voter) | .name] == [\"b\"] and .coordinator == \"b\""'
    await gridfold retire --data c a --yes
    put b 2; put d 4; await sums_to c 6
    refused add x --into x 'SELECT count(*) AS n FROM r WHERE kw > (SELECT min(kw) FROM r)'
    refused add x --into x 'SELECT count(*) AS n FROM r WHERE ts < now()'
    add sums --into sums 'SELECT sum(kw) AS kw FROM r' 2>&1
    await has c --no-cache 6
    gridfold jobs --data c --result --format csv $(gridfold sql --data c --detach 'SELECT sum(kw) AS detached FROM sums')

    stop c
    printf 'time,meter,kw,volts\n2024-01-01 00:00,late,8,230\n' | gridfold import --data d r -
    await has b --local 14
    refused gridfold sql --data b 'SELECT sum(kw) FROM r'
    refused gridfold standing remove --data b sums
  )sh");
  for (const char* expected : {"a member cannot host a job with", "see its results: b\n", "detached\n6\n",
                               "only an operator may query the fleet", "only an operator may change standing jobs"}) {
    CHECK_CONTAINS(run.out, expected);
  }
  CHECK(run.out.find("not refused") == std::string::npos);
}

}  // namespace
}  // namespace gridfold::test
