#include "agent/programs/admission.hpp"

#include <algorithm>

#include "agent/programs/program_file.hpp"

namespace gridfold::programs {
namespace {

constexpr std::uint32_t kTrialSilenceSeconds = 60;  // A sandbox that works ends at once.
constexpr std::string_view kHowToAccept = "set accept_shipped = true under [programs] in its gridfold.toml";

bool is_in_programs_folder(const ProgramHost& host, const std::string& word) {
  const std::string name = bare_name(word);
  return name.find('/') == std::string::npos && is_present(host.programs_folder() / name);
}

bool is_in_work_folder(const ProgramHost& host, const Program& program, const std::string& word) {
  return std::ranges::count(program.plan.files, bare_name(word), &wire::ShippedFileT::name) > 0 ||
         is_present(host.programs_folder() / word);
}

bool is_in_sandbox(const ProgramHost& host, const Program& program, const std::string& word) {
  if (word.starts_with('/')) return is_system_file(word);
  return is_in_work_folder(host, program, word) ||
         std::ranges::any_of(kSystemFolders, [&](std::filesystem::path folder) { return is_present(folder /= word); });
}

// `script` is the word that must name a file of the node's own.
Result<> check_owners_choice(const ProgramHost& host, const Program& program, const std::string& script) {
  const std::string folder = host.programs_folder().string();
  if (!program.plan.files.empty() || !program.plan.environment.empty()) {
    return fail(Errc::unsupported, "this node accepts neither --file nor --cmdenv; put the files in {}, or {}", folder,
                kHowToAccept);
  }
  if (is_in_programs_folder(host, script)) return {};
  if (is_interpreter(script)) {
    return fail(Errc::unsupported, "on this node {} must be followed at once by a file in {}, with no option; or {}",
                script, folder, kHowToAccept);
  }
  return fail(Errc::unsupported, "the {} {} is not in {}, and this node runs nothing else; put it there, or {}",
              program.role, script, folder, kHowToAccept);
}

Failure lacking(const ProgramHost& host, const Program& program, const std::string& word) {
  const std::string other = word == "python" ? "python3" : std::filesystem::path(word).filename().string();
  if (is_in_sandbox(host, program, other)) {
    return fail(Errc::unsupported, "the {} needs {}, which its sandbox lacks; call it {}", program.role, word, other);
  }
  return fail(Errc::unsupported,
              "the {} needs {}, which this node lacks; install it, put it in {}, or ship it with --file", program.role,
              word, host.programs_folder().string());
}

Result<> check_allowed(const ProgramHost& host, const Program& program) {
  const std::span<const std::string> words = program.words;
  // The sandbox starts it through `env`, which would take this word for a variable, and run the next one.
  if (words[0].find('=') != std::string::npos) {
    return fail(Errc::unsupported,
                "the {} {} cannot have = in its name; rename the file, or set a variable with --cmdenv", program.role,
                words[0]);
  }
  const bool interpreted = words.size() > 1 && !words[1].starts_with('-') && is_interpreter(words[0]);
  const std::span<const std::string> named = words.first(interpreted ? 2 : 1);
  if (!host.settings().accept_shipped) GRIDFOLD_TRY(check_owners_choice(host, program, named.back()));
  for (const std::string& word : named) {
    if (!is_in_sandbox(host, program, word)) return lacking(host, program, word);
  }
  GRIDFOLD_TRY(check_version(host, program));
  return check_startable(host, program);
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
