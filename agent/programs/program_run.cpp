#include "agent/programs/program_run.hpp"

#include <poll.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "schema/text.hpp"

namespace gridfold::programs {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kCheckGap(50);  // A look at a sandbox takes a few thousandths of this.
constexpr std::chrono::seconds kMaxSetUpTime(30);   // It takes milliseconds; until then, little can be checked.
constexpr std::size_t kReadBytes = 128 << 10;

std::string ending_in_words(int status) {
  const char* signal = status > 128 ? ::sigdescr_np(status - 128) : nullptr;
  if (signal == nullptr) return fmt::format("exited with status {}", status);
  return fmt::format("was ended by signal {} ({})", status - 128, signal);
}

}  // namespace

ProgramRun::ProgramRun(ProgramHost& host, const Program& program, Sandbox sandbox, TextSink output, Checkpoint go_on)
    : host_(host),
      name_(fmt::format("the {} {}", program.role, program.words[0])),
      silence_(std::chrono::seconds(program.plan.silence_s)),
      sandbox_(std::move(sandbox)),
      output_(std::move(output)),
      go_on_(std::move(go_on)),
      buffer_(kReadBytes, '\0') {}

Result<> ProgramRun::write(std::string_view bytes) {
  heard_ = Clock::now();
  while (!bytes.empty() && sandbox_.input) GRIDFOLD_TRY(exchange(bytes));
  return go_on();
}

Result<Counters> ProgramRun::finish() {
  heard_ = Clock::now();
  sandbox_.input = Descriptor();
  for (std::string_view nothing; sandbox_.output || sandbox_.errors;) GRIDFOLD_TRY(exchange(nothing));
  GRIDFOLD_ASSIGN(const Sandbox::Ending ending, sandbox_.wait());
  if (ending.status != 0) return failure(Errc::bad_input, ending_in_words(ending.status));
  GRIDFOLD_TRY(pay_for(ending.cpu));
  GRIDFOLD_TRY(errors_.finish());
  return errors_.counters();
}

Result<> ProgramRun::exchange(std::string_view& unwritten) {
  std::array<pollfd, 3> pipes{
      {{sandbox_.input.get(), POLLOUT, 0}, {sandbox_.output.get(), POLLIN, 0}, {sandbox_.errors.get(), POLLIN, 0}}};
  const auto ready = TEMP_FAILURE_RETRY(::poll(pipes.data(), pipes.size(), static_cast<int>(kCheckGap.count())));
  if (ready < 0) return fail_errno("cannot wait for " + name_);
  if (pipes[0].revents != 0) {
    const ssize_t count = ::write(sandbox_.input.get(), unwritten.data(), unwritten.size());
    if (count < 0 && errno == EPIPE) sandbox_.input = Descriptor();
    const auto written = static_cast<std::size_t>(std::max<ssize_t>(count, 0));
    unwritten.remove_prefix(written);
    bytes_in_ += written;
  }
  if (pipes[1].revents != 0) GRIDFOLD_TRY(take(sandbox_.output, output_));
  if (pipes[2].revents != 0) {
    GRIDFOLD_TRY(take(sandbox_.errors, [this](std::string_view bytes) { return errors_.add(bytes); }));
  }
  const Instant now = Clock::now();
  if (ready > 0) heard_ = now;
  return now - checked_ >= kCheckGap ? check_limits() : Result<>();
}

Result<> ProgramRun::take(Descriptor& pipe, const TextSink& sink) {
  const ssize_t count = ::read(pipe.get(), buffer_.data(), buffer_.size());
  if (count == 0) pipe = Descriptor();
  if (count <= 0) return {};
  bytes_out_ += static_cast<std::uint64_t>(count);
  if (bytes_out_ > bytes_in_ + host_.settings().output_mb * kMegabyte) {
    return failure(Errc::limit, fmt::format("wrote {} MB more than it read, which is output_mb under [programs]",
                                            host_.settings().output_mb));
  }
  return sink({buffer_.data(), static_cast<std::size_t>(count)});
}

Result<> ProgramRun::check_limits() {
  GRIDFOLD_TRY(go_on());
  const Instant now = Clock::now();
  const bool is_running = sandbox_.output || sandbox_.errors;
  if (!view_.open(sandbox_.description) && is_running && now - started_ > kMaxSetUpTime) {
    return failure(Errc::io, "cannot be held to its limits, since /proc does not show its sandbox");
  }
  const SandboxUsage usage = view_.usage();
  if (usage.processes > kMaxProcesses) {
    return failure(Errc::limit, fmt::format("started more than {} processes and threads", kMaxProcesses));
  }
  if (!host_.weigh(this, usage.memory)) {
    return failure(Errc::limit,
                   fmt::format("took {} of memory, and all programs here share {}; run fewer at once with --threads, "
                               "or raise memory_mb under [limits]",
                               format_bytes(static_cast<double>(usage.memory)),
                               format_bytes(static_cast<double>(host_.memory_allowance()))));
  }
  if (now - heard_ > silence_) {
    return failure(Errc::limit, fmt::format("neither read nor wrote for {}; have it report its status, or raise "
                                            "--task-timeout-s",
                                            format_duration(silence_)));
  }
  if (const std::chrono::seconds longest(host_.settings().max_run_s); now - started_ > longest) {
    return failure(Errc::limit,
                   fmt::format("ran for {}, which is max_run_s under [programs]", format_duration(longest)));
  }
  return pay_for(usage.cpu);
}

// A program rests as it goes, so that one that never ends leaves no debt for other jobs to sit out.
Result<> ProgramRun::pay_for(Duration cpu) {
  const Duration unpaid = std::max(cpu - cpu_paid_, Duration());
  cpu_paid_ += unpaid;
  const Instant now = Clock::now();
  const Instant rest_until = host_.cpu().pay(std::exchange(checked_, now), unpaid);
  if (rest_until <= now || unpaid == Duration()) return {};
  view_.signal(SIGSTOP);
  for (; checked_ < rest_until; checked_ = Clock::now()) {
    std::this_thread::sleep_for(std::min<Duration>(rest_until - checked_, kCheckGap));
    GRIDFOLD_TRY(go_on());
  }
  view_.signal(SIGCONT);
  started_ += checked_ - now;
  heard_ += checked_ - now;
  return {};
}

Result<> ProgramRun::go_on() const {
  if (host_.stopping) return fail(Errc::missing_node, "its agent was stopped");
  return go_on_();
}

Failure ProgramRun::failure(Errc code, std::string_view what) {
  std::ignore = errors_.finish();
  return fail(code, "{} {}{}", name_, what, errors_.last_words());
}

}  // namespace gridfold::programs
