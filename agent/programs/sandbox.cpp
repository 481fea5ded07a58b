#include "agent/programs/sandbox.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "agent/programs/sandbox_view.hpp"

namespace gridfold::programs {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// The descriptors that bubblewrap gets after the standard three.
constexpr int kDescriptionNumber = 3;
constexpr int kFirstFileNumber = 4;
constexpr int kFirstSpareNumber = kFirstFileNumber + static_cast<int>(kMaxShippedFiles);

// The kernel's own limits hold a program between two looks at it, and lie above those that the looks enforce with a
// clear message. That on data also counts what is reserved and never touched, such as the stacks of threads.
constexpr std::uint32_t kSpareProcesses = 8;
constexpr std::uint64_t kSpareDataBytes = 256 * kMegabyte;

constexpr std::uint32_t kMaxOpenFiles = 256;  // Of a process. Each takes memory of the kernel's that no look counts.

constexpr int kPipeBytes = 256 << 10;  // Fewer switches between the agent and the program than with the usual 64 KiB.
constexpr std::string_view kWorkFolder = "/tmp/job";

void add(Words& words, std::initializer_list<std::string_view> more) {
  words.insert(words.end(), more.begin(), more.end());
}

void add_system(Words& words, const fs::path& node_folder) {
  add(words, {"--ro-bind", "/usr", "/usr", "--proc", "/proc", "--dev", "/dev"});
  for (const std::string link : {"/bin", "/sbin", "/lib", "/lib64"}) add(words, {"--symlink", "usr" + link, link});
  for (const char* shared : {"/etc/alternatives", "/etc/ld.so.cache"}) add(words, {"--ro-bind-try", shared, shared});
  if (node_folder.native().starts_with("/usr/")) {
    add(words, {"--tmpfs", node_folder.native(), "--remount-ro", node_folder.native()});
  }
}

// As in Hadoop, the program finds its files in the folder where it starts. A shipped one hides the node's own.
void add_work_folder(Words& words, const fs::path& programs_folder, const std::vector<wire::ShippedFileT>& files) {
  const fs::path work(kWorkFolder);
  add(words, {"--dir", kWorkFolder, "--chdir", kWorkFolder});
  std::error_code error;
  for (fs::directory_iterator entry(programs_folder, error), end; entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (std::ranges::count(files, name, &wire::ShippedFileT::name) > 0) continue;
    add(words, {"--symlink", "/programs/" + name, (work / name).native()});
  }
  int number = kFirstFileNumber;
  for (const wire::ShippedFileT& file : files) {
    add(words, {"--perms", "0755", "--file", std::to_string(number++), (work / file.name).native()});
  }
}

// The shell is the first process, so that the program has ordinary signals, and its end is the end of all the others.
void add_command(Words& words, const Program& program, std::uint64_t memory) {
  add(words, {"/bin/sh", "-c", R"(echo 1000 >/proc/self/oom_score_adj; "$@"; exit)", "sh"});
  add(words, {"/usr/bin/prlimit", "--core=0", fmt::format("--nproc={}", kMaxProcesses + kSpareProcesses),
              fmt::format("--data={}", memory + kSpareDataBytes), fmt::format("--fsize={}", memory),
              fmt::format("--nofile={}", kMaxOpenFiles)});
  add(words, {"/usr/bin/env", fmt::format("PATH={}:{}:{}", kWorkFolder, kSystemFolders[0], kSystemFolders[1]),
              "HOME=/tmp", "TMPDIR=/tmp", "LANG=C.UTF-8", "OMP_NUM_THREADS=1"});
  words.insert(words.end(), program.variables.begin(), program.variables.end());
  words.insert(words.end(), program.plan.environment.begin(), program.plan.environment.end());
  words.insert(words.end(), program.words.begin(), program.words.end());
}

Result<Words> sandbox_command(const ProgramHost& host, const Program& program) {
  std::error_code error;
  const fs::path node_folder = fs::canonical(host.node_folder(), error);
  if (error) return fail(Errc::io, "cannot find {}: {}", host.node_folder().string(), error.message());
  std::string programs_folder = fs::canonical(host.programs_folder(), error);

  // The kernel does not limit root's processes, so root starts bubblewrap as nobody, who cannot enter the node's
  // folder. The programs folder is therefore first mounted, for this process alone, where anyone can reach it.
  Words words{"nice"};
  if (::getuid() == 0) {
    if (!programs_folder.empty()) {
      add(words, {"unshare", "--mount", "sh", "-c", R"(mount --bind "$0" /tmp && exec "$@")", programs_folder});
      programs_folder = "/tmp";
    }
    add(words, {"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"});
  }
  add(words, {"bwrap", "--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent", "--as-pid-1",
              "--clearenv", "--info-fd", std::to_string(kDescriptionNumber)});
  add_system(words, node_folder);
  if (!programs_folder.empty()) add(words, {"--ro-bind", programs_folder, "/programs"});
  for (const char* folder : kScratchFolders) {
    add(words, {"--size", std::to_string(host.memory_allowance()), "--tmpfs", folder});
  }
  add_work_folder(words, host.programs_folder(), program.plan.files);
  add(words, {"--remount-ro", "/dev", "--remount-ro", "/"});
  add_command(words, program, host.memory_allowance());
  return words;
}

// The descriptors that the child gets, in the order of their numbers there.
class Handover {
 public:
  // Gives the agent's end.
  Result<Descriptor> add_pipe(bool child_reads) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) return fail_errno("cannot make a pipe for a program");
    Descriptor ours(ends[child_reads ? 1 : 0]);
    GRIDFOLD_TRY(keep(Descriptor(ends[child_reads ? 0 : 1])));
    ::fcntl(ours.get(), F_SETFL, O_NONBLOCK);
    ::fcntl(ours.get(), F_SETPIPE_SZ, kPipeBytes);
    ::fchmod(ours.get(), 0666);  // So that a program can open /dev/stdin or /dev/stderr, whichever user it runs as.
    return ours;
  }

  Result<> add_file(std::string_view contents) {
    const Descriptor file(::memfd_create("shipped", MFD_CLOEXEC));
    if (!file || ::pwrite(file.get(), contents.data(), contents.size(), 0) != std::ssize(contents)) {
      return fail_errno("cannot hold a shipped file");
    }
    return keep(file);
  }

  void add_to(posix_spawn_file_actions_t& actions) const {
    int number = 0;
    for (const Descriptor& kept : kept_) posix_spawn_file_actions_adddup2(&actions, kept.get(), number++);
    posix_spawn_file_actions_addclosefrom_np(&actions, number);
  }

 private:
  // Under a number that none is going to have in the child.
  Result<> keep(const Descriptor& descriptor) {
    if (kept_.emplace_back(::fcntl(descriptor.get(), F_DUPFD_CLOEXEC, kFirstSpareNumber))) return {};
    return fail_errno("cannot hand a descriptor to a program");
  }

  std::vector<Descriptor> kept_;
};

// In a session of its own, so that it has no terminal, and one signal reaches both bubblewrap and the first process.
Result<pid_t> spawn(Words words, const Handover& handover) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  handover.add_to(actions);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::string path = "PATH=/usr/local/bin:/usr/bin";
  const std::array<char*, 2> environment{path.data(), nullptr};
  pid_t process = 0;
  const int error = ::posix_spawnp(&process, arguments[0], &actions, &attributes, arguments.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return process;
  errno = error;
  return fail_errno("cannot start " + words[0]);
}

Duration span_of(const timeval& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

}  // namespace

Result<Sandbox> Sandbox::start(const ProgramHost& host, const Program& program) {
  GRIDFOLD_ASSIGN(Words words, sandbox_command(host, program));
  Sandbox sandbox;
  Handover handover;
  for (Descriptor* end : {&sandbox.input, &sandbox.output, &sandbox.errors, &sandbox.description}) {
    GRIDFOLD_ASSIGN(*end, handover.add_pipe(end == &sandbox.input));
  }
  for (const wire::ShippedFileT& file : program.plan.files) GRIDFOLD_TRY(handover.add_file(file.contents));
  GRIDFOLD_ASSIGN(sandbox.process_, spawn(std::move(words), handover));
  return sandbox;
}

Sandbox::~Sandbox() {
  if (process_ == 0) return;
  ::kill(-process_, SIGKILL);
  std::ignore = wait();
}

Result<Sandbox::Ending> Sandbox::wait() {
  int status = 0;
  rusage used{};
  const pid_t process = std::exchange(process_, 0);
  if (TEMP_FAILURE_RETRY(::wait4(process, &status, 0, &used)) < 0) return fail_errno("cannot wait for a program");
  return Ending{WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                span_of(used.ru_utime) + span_of(used.ru_stime)};
}

}  // namespace gridfold::programs
