#include "tools/lab/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "schema/descriptor.hpp"

namespace gridfold::lab {
namespace {

constexpr int kCannotRun = 127;

// Between fork and exec, only calls that are safe in a signal handler.
[[noreturn]] void become(char* const* words, int input, int log, std::optional<pid_t> die_with) {
  if (die_with && (::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || ::getppid() != *die_with)) ::_exit(kCannotRun);
  ::setsid();
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::dup2(input, STDIN_FILENO);
  ::dup2(log, STDOUT_FILENO);
  ::dup2(log, STDERR_FILENO);
  ::closefrom(STDERR_FILENO + 1);
  ::execv(words[0], words);
  ::_exit(kCannotRun);
}

}  // namespace

Result<pid_t> spawn(const Launch& launch) {
  if (::access(launch.program.c_str(), X_OK) != 0) return fail_errno("cannot run " + launch.program.string());
  const Descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  const Descriptor log(::open(launch.log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644));
  if (!log) return fail_errno("cannot write " + launch.log.string());

  std::vector<std::string> texts = launch.arguments;
  texts.insert(texts.begin(), launch.program.string());
  std::vector<char*> words(texts.size() + 1);
  for (std::size_t i = 0; i < texts.size(); ++i) words[i] = texts[i].data();

  const std::optional<pid_t> die_with = launch.lifeline ? std::nullopt : std::optional(::getpid());
  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot start a process");
  if (child == 0) become(words.data(), launch.lifeline.value_or(nothing.get()), log.get(), die_with);
  return child;
}

std::string last_words(const std::filesystem::path& log) {
  std::ifstream file(log);
  std::string last = "it left no message";
  for (std::string line; std::getline(file, line);) last = line;
  constexpr std::string_view kPrefix = "gridfold: ";
  return last.substr(last.starts_with(kPrefix) ? kPrefix.size() : 0);
}

}  // namespace gridfold::lab
