// MQTT, from a real mosquitto.
#include <sys/socket.h>

#include "tests/agent/node/sources/gateway.hpp"

namespace gridfold::test {
namespace {

struct MqttGateway : Gateway {
  MqttGateway() { output_of("mkdir broker"); }

  // Debian puts it outside a user's PATH.
  bool has_broker() {
    program = std::filesystem::exists("/usr/sbin/mosquitto") ? "/usr/sbin/mosquitto" : find_program("mosquitto");
    return program && find_program("mosquitto_pub");
  }

  void start_broker(std::string_view settings = "allow_anonymous true") {
    const auto file =
        scratch.write("broker.conf", fmt::format("user root\nlog_type all\npersistence true\npersistence_location "
                                                 "{}/broker/\nmax_queued_messages 0\nlistener {} {}\n{}\n",
                                                 scratch.path().native(), port, host, settings));
    broker.emplace(*program, std::vector<std::string>{"-c", file}, scratch.write("broker.log", ""));
    await_broker(" running");
  }

  void await_broker(std::string_view words) const {
    const bool said =
        eventually([&] { return read_file(scratch.path() / "broker.log").find(words) != std::string::npos; });
    REQUIRE_MESSAGE(said, read_file(scratch.path() / "broker.log"), read_file(scratch.path() / "agent.log"));
  }

  [[nodiscard]] std::string publish() const { return fmt::format("mosquitto_pub -h {} -p {} -q 1", host, port); }

  // Each has its number for its value.
  void publish_numbered(int first, int last, std::string_view options = "") const {
    output_of(fmt::format(
        R"(seq {} {} | awk '{{print "{{\"ts\":" 1704067200 + $1 ",\"kw\":" $1 "}}"}}' | {} {} -t site/m1/all -l)",
        first, last, publish(), options));
  }

  std::optional<std::filesystem::path> program;
  std::optional<Program> broker;
};

TEST_CASE_FIXTURE(MqttGateway,
                  "an agent that starts before its broker subscribes later, and reads every kind of payload") {
  if (!has_broker()) return;
  configure(fmt::format("kind = 'mqtt'\nbroker = '{}'\ntopic = 'site/{{meter}}/{{field}}'\ntable = 'r'\nflush_s = 0.05",
                        address));
  start();
  await_fault("refused");
  start_broker();
  await_broker("Sending SUBACK");
  for (const char* message : {"1.5 -r", "2", "ERR", "3.5"}) output_of(publish() + " -t site/m1/kw -m " + message);
  output_of(publish() + R"( -t site/m2/kw -m '{"ts": "2024-01-01T00:00Z", "value": 10}')");
  output_of(publish() + " -t site/m3/all -m 'any kw=20 1704067200000000000'");
  const char* const by_meter = "SELECT meter, count(*), sum(kw) FROM r GROUP BY meter ORDER BY meter";
  await_answer(by_meter, "m1,3,7\nm2,1,10\nm3,1,20\n");
  CHECK(state().rejects == 1);
  CHECK(state().fault.empty());

  // The retained number comes again, and is no new reading.
  CHECK(agent->stop() == 0);
  start();
  await_broker(", r1, ");
  output_of(publish() + " -t site/m4/kw -m 1");
  await_answer("SELECT count(*) FROM r WHERE meter = 'm4'", "1\n");
  CHECK(ask(by_meter) == "m1,3,7\nm2,1,10\nm3,1,20\nm4,1,1\n");
}

TEST_CASE_FIXTURE(MqttGateway, "killing the agent or restarting the broker in mid-stream loses and doubles nothing") {
  if (!has_broker()) return;
  const std::string source = fmt::format("kind = 'mqtt'\nbroker = '{}'\ntopic = 'site/{{meter}}/+'\n", address);
  start_broker();

  // After its first commit, this agent holds all that it has read.
  configure(source + "flush_s = 30\nin_flight = 1000");
  start();
  await_broker("Sending SUBACK");
  publish_numbered(1, 1);
  await_answer("SELECT count(*) FROM s", "1\n");
  publish_numbered(2, 1000);

  configure(source + "flush_s = 0.05");
  for (int kill = 0; kill < 3; ++kill) {
    start();
    publish_numbered(1001 + 300 * kill, 1300 + 300 * kill);
  }
  broker->stop();
  start_broker();
  publish_numbered(1901, 2000);
  await_answer("SELECT count(*), sum(kw) FROM s", "2000,2001000\n");
}

TEST_CASE_FIXTURE(MqttGateway,
                  "a shared subscription works, behind a broker that allows fewer in flight than was set") {
  if (!has_broker()) return;
  start_broker("allow_anonymous true\nmax_inflight_messages 2");
  configure(fmt::format("kind = 'mqtt'\nbroker = '{}'\ntopic = '$share/g/site/{{meter}}/+'\nflush_s = 0.5", address));
  start();
  await_broker("Sending SUBACK");
  publish_numbered(1, 400);  // Two for each flush would outlast the wait.
  await_answer("SELECT meter, count(*) FROM s GROUP BY meter", "m1,400\n");
}

TEST_CASE_FIXTURE(MqttGateway, "TLS checks the broker, and the broker checks the password") {
  if (!has_broker() || !find_program("openssl")) return;
  for (const char* name : {"real", "other"}) {
    output_of(
        fmt::format("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={0} -addext "
                    "subjectAltName=IP:{1} -keyout {0}.key -out {0}.pem",
                    name, host));
  }
  output_of("mosquitto_passwd -b -c passwords gateway secret; echo wrong >node/password");
  const auto trust = [this](std::string_view authority) {
    configure(
        fmt::format("kind = 'mqtt'\nbroker = '{}'\ntopic = 'site/#'\nflush_s = 0.05\nusername = "
                    "'gateway'\npassword_file = 'password'\nca_file = '../{}.pem'",
                    address, authority));
    start();
  };
  trust("other");
  await_fault("broker");
  start_broker(
      fmt::format("certfile {0}/real.pem\nkeyfile {0}/real.key\npassword_file {0}/passwords", scratch.path().native()));
  await_fault("certificate");
  trust("real");
  await_fault("not authorised");
  output_of("echo secret >node/password");
  await_broker("Sending SUBACK");
  publish_numbered(1, 200, "--cafile real.pem -u gateway -P secret");
  await_answer("SELECT count(*), sum(kw) FROM s", "200,20100\n");
}

TEST_CASE_FIXTURE(MqttGateway, "a standing job publishes every period, also those that its broker was down for") {
  if (!has_broker()) return;
  start_broker();
  const std::string subscribe = fmt::format("mosquitto_sub -h {} -p {} -q 1 -c -i reader -t grid/peak", host, port);
  output_of(subscribe + " -E");
  broker->stop();
  const std::string listen = host + ":" + BoundSocket(SOCK_STREAM).port;
  output_of(
      "printf 'ts,meter,kw\\n2024-01-01 00:10,a,1\\n2024-01-01 01:10,a,2\\n' > r.csv; gridfold import t r.csv\n"
      "gridfold init --name n1 --listen " +
      listen);
  start();
  const std::string add =
      "gridfold standing add peak --every 1s --from 2024-01-01T01:10:00Z --until 2024-01-01T01:10:02Z "
      "--publish grid/peak 'SELECT max(kw) AS kw FROM t' --broker ";
  REQUIRE(eventually([&] { return run(add + address).status == 0; }));
  CHECK(eventually([&] { return run("gridfold standing list").out.find("broker " + address) != std::string::npos; }));
  CHECK_CONTAINS(run("curl -s --unix-socket node/agent.sock http://localhost/v1/health").out, "standing job peak: ");
  CHECK(ask("SELECT count(*) FROM peak_periods") == "0\n");

  start_broker();
  await_answer("SELECT count(*) FROM peak_periods", "2\n");
  const std::string messages = output_of(subscribe + " -C 2 -W 60 | tr -d '\\n'");
  CHECK_CONTAINS(messages, R"({"job":"peak","from":"2024-01-01T01:10:00Z","until":"2024-01-01T01:10:01Z","result":{)");
  CHECK_CONTAINS(messages, R"("complete":true,"missing":[],"rows":[[2]]}})");
  CHECK_CONTAINS(messages, R"("rows":[[null]]}})");
}

}  // namespace
}  // namespace gridfold::test
