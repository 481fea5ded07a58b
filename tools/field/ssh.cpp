#include "tools/field/ssh.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <vector>

#include "agent/node/files.hpp"
#include "schema/descriptor.hpp"

namespace gridfold::field {
namespace {

constexpr int kSshFailed = 255;
constexpr int kKeepAlives = 3;

// One line that any login shell takes. dd reads no byte beyond the script, as a shell would.
constexpr std::string_view kRemoteCommand =
    R"sh(sh -c 'test "$(id -u)" = 0 && exec sh -c "$0"; exec sudo -n sh -c "$0"' )sh"
    R"sh('read -r size && eval "$(dd bs=1 count="$size" 2>/dev/null)"')sh";

// A login script may print anything before it.
constexpr std::string_view kScriptBegins = "gridfold-script-begins";

struct SshOutcome {
  int status = 0;
  std::string out;
  std::string err;
};

std::string path_of(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

// The streams are files in memory: no pipe can fill, and a shared connection that lives on holds nothing up.
Result<SshOutcome> run_program(std::vector<std::string> words, std::string_view input) {
  std::array<Descriptor, 3> streams;
  for (Descriptor& stream : streams) {
    stream = Descriptor(::memfd_create("ssh", MFD_CLOEXEC));
    if (!stream) return fail_errno("cannot run ssh");
  }
  if (::pwrite(streams[0].get(), input.data(), input.size(), 0) != std::ssize(input))
    return fail_errno("cannot run ssh");
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t word = 0; word < words.size(); ++word) pointers[word] = words[word].data();

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  int number = 0;
  for (const Descriptor& stream : streams) ::posix_spawn_file_actions_adddup2(&actions, stream.get(), number++);
  pid_t child = 0;
  const int error = ::posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  errno = error;
  int status = 0;
  if (error != 0 || TEMP_FAILURE_RETRY(::waitpid(child, &status, 0)) < 0) return fail_errno("cannot run ssh");

  SshOutcome outcome{WIFEXITED(status) ? WEXITSTATUS(status) : kSshFailed};
  GRIDFOLD_ASSIGN(outcome.out, read_small_file(path_of(streams[1])));
  GRIDFOLD_ASSIGN(outcome.err, read_small_file(path_of(streams[2])));
  return outcome;
}

// Fit to stand within a message.
std::string last_complaint(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" .\r\n") + 1);
  text.remove_prefix(text.rfind('\n') + 1);
  for (const std::string_view prefix : {"gridfold: ", "ssh: "})
    text.remove_prefix(text.starts_with(prefix) ? prefix.size() : 0);
  return text.empty() ? "it gave no reason" : std::string(text);
}

}  // namespace

Result<std::string> Ssh::run_as_root(const std::string& host, std::string_view script, std::string_view input) const {
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(timeout).count();
  std::vector<std::string> words{"ssh",
                                 "-Tax",  // A gateway gets neither the user's ssh agent nor their display.
                                 "-oBatchMode=yes",
                                 fmt::format("-oConnectTimeout={}", seconds),
                                 fmt::format("-oServerAliveInterval={}", (seconds + kKeepAlives - 1) / kKeepAlives),
                                 fmt::format("-oServerAliveCountMax={}", kKeepAlives)};
  if (!config_file.empty()) words.insert(words.end(), {"-F", config_file});
  words.insert(words.end(), {"--", host, std::string(kRemoteCommand)});

  // In braces, a script that is cut short does not run at all.
  const std::string whole = fmt::format("{{ echo {}\n{}\n}}", kScriptBegins, script);
  GRIDFOLD_ASSIGN(const SshOutcome outcome,
                  run_program(std::move(words), fmt::format("{}\n{}{}", whole.size(), whole, input)));
  const std::string complaint = last_complaint(outcome.err);
  if (outcome.status == kSshFailed) {
    return fail(Errc::missing_node, "ssh failed: {}; `ssh {}` must work without asking anything", complaint, host);
  }
  const std::size_t begin = outcome.out.find(kScriptBegins);
  if (begin == std::string::npos) {
    return fail(Errc::io, "cannot become root: {}; log in as root, or as a user whose sudo needs no password",
                complaint);
  }
  if (outcome.status != 0) return fail(Errc::io, "{}", complaint);
  return outcome.out.substr(std::min(begin + kScriptBegins.size() + 1, outcome.out.size()));
}

}  // namespace gridfold::field
