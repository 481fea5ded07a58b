#include "agent/programs/admission.hpp"

#include <algorithm>

namespace gridfold::programs {
namespace {

// These give all the words after a script's name to the script, so `python3 mapper.py ...` runs nothing else.
constexpr std::array<std::string_view, 5> kInterpreters{"python3", "python", "perl", "sh", "bash"};

constexpr std::uint32_t kTrialSilenceSeconds = 60;  // A sandbox that works ends at once.
constexpr std::string_view kHowToAccept = "set accept_shipped = true under [programs] in its gridfold.toml";

bool is_present(const std::filesystem::path& file) {
  std::error_code error;
  return std::filesystem::is_regular_file(file, error);
}

std::string bare_name(const std::string& word) { return word.starts_with("./") ? word.substr(2) : word; }

bool is_in_programs_folder(const ProgramHost& host, const std::string& word) {
  const std::string name = bare_name(word);
  return name.find('/') == std::string::npos && is_present(host.programs_folder() / name);
}

bool is_in_sandbox(const ProgramHost& host, const Program& program, const std::string& word) {
  if (word.starts_with('/')) return is_present(word);
  return std::ranges::count(program.plan.files, bare_name(word), &wire::ShippedFileT::name) > 0 ||
         is_present(host.programs_folder() / word) ||
         std::ranges::any_of(kSystemFolders, [&](std::filesystem::path folder) { return is_present(folder /= word); });
}

Result<> check_allowed(const ProgramHost& host, const Program& program) {
  const std::span<const std::string> words = program.words;
  const bool interpreted = words.size() > 1 && !words[1].starts_with('-') &&
                           std::ranges::count(kInterpreters, std::string_view(words[0])) > 0;
  const std::span<const std::string> named = words.first(interpreted ? 2 : 1);
  const std::string folder = host.programs_folder().string();
  if (!host.settings().accept_shipped) {
    if (!program.plan.files.empty() || !program.plan.environment.empty()) {
      return fail(Errc::unsupported, "this node accepts neither --file nor --cmdenv; put the files in {}, or {}",
                  folder, kHowToAccept);
    }
    if (!is_in_programs_folder(host, named.back())) {
      return fail(Errc::unsupported, "the {} {} is not in {}, and this node runs nothing else; put it there, or {}",
                  program.role, named.back(), folder, kHowToAccept);
    }
  }
  for (const std::string& word : named) {
    if (is_in_sandbox(host, program, word)) continue;
    return fail(Errc::unsupported,
                "the {} needs {}, which this node lacks; install it, put it in {}, or ship it with --file",
                program.role, word, folder);
  }
  return {};
}

Result<std::unique_ptr<ProgramRun>> start_any(ProgramHost& host, const Program& program, TextSink output,
                                              Checkpoint go_on) {
  GRIDFOLD_ASSIGN(Sandbox sandbox, Sandbox::start(host, program));
  return std::make_unique<ProgramRun>(host, program, std::move(sandbox), std::move(output), std::move(go_on));
}

// Tried apart, since a program that fails and a sandbox that fails look the same from outside.
Result<> check_sandbox(ProgramHost& host) {
  if (host.has_sandbox) return {};
  const std::string command = "/usr/bin/true";
  const wire::ProgramPlanT plan{.silence_s = kTrialSilenceSeconds};
  const auto run = start_any(
      host, {"trial of", {&command, 1}, plan}, [](std::string_view) { return Result<>(); }, [] { return Result<>(); });
  const Result<Counters> ended = run ? (*run)->finish() : Failure(run.error());
  if (!ended) {
    return fail(Errc::unsupported,
                "this node cannot run programs, which need bubblewrap 0.8 or later and user namespaces: {}",
                ended.error().message);
  }
  host.has_sandbox = true;
  return {};
}

}  // namespace

Result<> admit(ProgramHost& host, const Program& program) {
  GRIDFOLD_TRY(check_allowed(host, program));
  return check_sandbox(host);
}

Result<std::unique_ptr<ProgramRun>> start_program(ProgramHost& host, const Program& program, TextSink output,
                                                  Checkpoint go_on) {
  GRIDFOLD_TRY(admit(host, program));
  return start_any(host, program, std::move(output), std::move(go_on));
}

}  // namespace gridfold::programs
