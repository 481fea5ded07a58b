#include "tests/agent/node/sources/gateway.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "agent/api/client.hpp"
#include "tools/lab/process.hpp"

namespace gridfold::test {

using namespace std::chrono_literals;

Program::Program(const std::filesystem::path& program, std::vector<std::string> arguments,
                 const std::filesystem::path& log)
    : id_(must(lab::spawn({program, std::move(arguments), log}))) {}

Program::~Program() {
  if (id_ != 0 && ::kill(id_, SIGKILL) == 0) ::waitpid(id_, nullptr, 0);
}

int Program::stop() {
  int status = -1;
  ::kill(id_, SIGTERM);
  ::waitpid(std::exchange(id_, 0), &status, 0);
  return status;
}

std::string own_loopback() {
  const pid_t id = ::getpid();
  return fmt::format("127.{}.{}.{}", 100 + (id >> 16), (id >> 8) & 255, id & 255);
}

BoundSocket::BoundSocket(int type) : descriptor(::socket(AF_INET, type | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {::inet_addr(own_loopback().c_str())}};
  socklen_t size = sizeof address;
  REQUIRE(::bind(descriptor.get(), reinterpret_cast<sockaddr*>(&address), size) == 0);
  ::getsockname(descriptor.get(), reinterpret_cast<sockaddr*>(&address), &size);
  port = std::to_string(ntohs(address.sin_port));
}

bool eventually(const std::function<bool()>& holds) {
  for (const Instant end = std::chrono::steady_clock::now() + 90s; std::chrono::steady_clock::now() < end;) {
    if (holds()) return true;
    std::this_thread::sleep_for(50ms);
  }
  return false;
}

Gateway::Gateway() : port(BoundSocket(SOCK_STREAM).port) { std::filesystem::create_directory(scratch.path() / "node"); }

void Gateway::configure(std::string_view source) const {
  const std::filesystem::path file = scratch.path() / "node/gridfold.toml";
  const std::string before = std::filesystem::exists(file) ? read_file(file) : "name = 'n1'\n";
  scratch.write("node/gridfold.toml",
                fmt::format("{}[source.s]\n{}\n", before.substr(0, before.find("[source.s]")), source));
}

void Gateway::start() {
  agent.reset();
  const std::filesystem::path log = scratch.write("agent.log", "");
  std::vector<std::string> words = environment;
  words.insert(words.end(), {GRIDFOLD_BINARY, "agent", "--data", scratch.path() / "node"});
  agent.emplace("/usr/bin/env", std::move(words), log);
  const bool ready = eventually([&] { return read_file(log).find("is ready") != std::string::npos; });
  REQUIRE_MESSAGE(ready, read_file(log));
}

Finished Gateway::run(std::string_view script) const {
  return run_shell(
      fmt::format("cd {}; export PATH={}:\"$PATH\" GRIDFOLD_DATA=node HOME=$PWD no_proxy='*' NO_PROXY='*'\n{}",
                  shell_quoted(scratch.path().native()),
                  shell_quoted(std::filesystem::path(GRIDFOLD_BINARY).parent_path().native()), script));
}

std::string Gateway::output_of(std::string_view script) const {
  const Finished finished = run(script);
  REQUIRE_MESSAGE(finished.status == 0, std::string(script), "\n", finished.out, finished.err);
  return finished.out;
}

std::string Gateway::ask(std::string_view query) const {
  const std::string csv = run("gridfold sql --format csv " + shell_quoted(query)).out;
  return csv.substr(csv.find('\n') + 1);
}

SourceState Gateway::state() const {
  const FleetStatus status = must(must(api::connect(scratch.path() / "node"))->status());
  return status.nodes.at(0).vitals.value().sources.at(0);
}

void Gateway::await_answer(std::string_view query, std::string_view answer) const {
  const bool came = eventually([&] { return ask(query) == answer; });
  REQUIRE_MESSAGE(came, std::string(query), " gives ", ask(query), read_file(scratch.path() / "agent.log"));
}

void Gateway::await_state(const std::function<bool(const SourceState&)>& holds) const {
  const bool came = eventually([&] { return holds(state()); });
  REQUIRE_MESSAGE(came, run("gridfold status").out, read_file(scratch.path() / "agent.log"));
}

void Gateway::await_fault(std::string_view words) const {
  await_state([words](const SourceState& source) {
    return words.empty() ? source.fault.empty() : source.fault.find(words) != std::string::npos;
  });
}

void InfluxGateway::listen(std::string_view more) {
  configure(fmt::format("kind = 'influx'\nlisten = '{}'\n{}", address, more));
  start();
  REQUIRE(eventually([this] { return run(fmt::format("curl -sf http://{}/ping", address)).status == 0; }));
}

std::string InfluxGateway::post(std::string_view lines, std::string_view target, std::string_view options) const {
  return run(fmt::format("{} | curl -s -w '%{{http_code}}' --data-binary @- {} 'http://{}{}'", lines, options, address,
                         target))
      .out;
}

}  // namespace gridfold::test
