#include "agent/programs/program_file.hpp"

#include <elf.h>
#include <xxhash.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <fstream>
#include <optional>

namespace gridfold::programs {
namespace {

constexpr std::array<std::string_view, 5> kInterpreters{"python3", "python", "perl", "sh", "bash"};
constexpr std::array<std::string_view, 6> kSandboxRoots{"/usr/", "/bin/",   "/sbin/",
                                                        "/lib/", "/lib64/", "/etc/alternatives/"};

constexpr std::size_t kHashStepBytes = 64 << 10;
constexpr std::size_t kFirstLineBytes = 256;  // As much as the kernel reads of a script.

std::string read_up_to(std::ifstream& file, std::size_t most) {
  std::string bytes(most, '\0');
  file.read(bytes.data(), static_cast<std::streamsize>(most));
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  return bytes;
}

// A name that leads out of the folder is none of its files, and is never read.
bool folder_has(const ProgramHost& host, const std::string& name) {
  return !name.starts_with('/') && name.find("../") == std::string::npos && is_present(host.programs_folder() / name);
}

// 0 for anything but an executable. The field has one place in those of 32 and of 64 bits.
std::uint16_t processor_of(std::string_view head) {
  std::uint16_t machine = 0;
  if (head.size() >= sizeof(Elf32_Ehdr) && head.starts_with(ELFMAG)) {
    std::memcpy(&machine, head.data() + offsetof(Elf32_Ehdr, e_machine), sizeof machine);
  }
  return machine;
}

// The first word, or after an interpreter the first that is no option.
std::string script_of(std::span<const std::string> words) {
  const auto is_option = [](const std::string& word) { return word.starts_with('-'); };
  const auto script = std::find_if_not(words.begin() + 1, words.end(), is_option);
  return bare_name(is_interpreter(words[0]) && script != words.end() ? *script : words[0]);
}

// None for a shipped file, which is the same everywhere, or a system command, even by a link in the folder.
std::optional<wire::ProgramVersionT> version_of(const ProgramHost& host, const wire::ProgramPlanT& plan,
                                                const std::string& name) {
  const std::filesystem::path path = host.programs_folder() / name;
  if (!folder_has(host, name)) return std::nullopt;
  if (std::ranges::count(plan.files, name, &wire::ShippedFileT::name) > 0) return std::nullopt;
  std::error_code error;
  if (is_system_file(std::filesystem::read_symlink(path, error))) return std::nullopt;
  std::ifstream file(path, std::ios::binary);
  std::string bytes = read_up_to(file, kHashStepBytes);
  wire::ProgramVersionT version{.name = name, .processor = processor_of(bytes)};
  for (; !bytes.empty(); bytes = read_up_to(file, kHashStepBytes)) {
    version.hash = XXH3_64bits_withSeed(bytes.data(), bytes.size(), version.hash);
  }
  return version;
}

// What is wrong with a file that starts so, and the cure; empty where nothing is.
std::string first_line_fault(std::string_view name, std::string_view head) {
  const std::string_view line = head.substr(0, head.find('\n'));
  if (!line.starts_with("#!")) {
    return name.ends_with(".py") ? "does not say what runs it; start it with the line #!/usr/bin/env python3" : "";
  }
  if (line.ends_with('\r')) return "has the line endings of Windows; save it with those of Unix";
  const std::string_view command = line.substr(std::min(line.size(), line.find_first_not_of(" \t", 2)));
  const std::string interpreter(command.substr(0, command.find_first_of(" \t")));
  const bool is_in_folder = !interpreter.starts_with('/') || interpreter.starts_with("/programs/");
  if (is_in_folder || is_system_file(interpreter)) return {};
  return fmt::format("asks in its first line for {}, which its sandbox lacks; name an interpreter under /usr",
                     interpreter);
}

}  // namespace

bool is_interpreter(std::string_view word) { return std::ranges::count(kInterpreters, word) > 0; }

bool is_present(const std::filesystem::path& file) {
  std::error_code error;
  return std::filesystem::is_regular_file(file, error);
}

bool is_system_file(const std::string& path) {
  return std::ranges::any_of(kSandboxRoots, [&](std::string_view root) { return path.starts_with(root); }) &&
         is_present(path);
}

std::string bare_name(const std::string& word) { return word.starts_with("./") ? word.substr(2) : word; }

Result<> check_startable(const ProgramHost& host, const Program& program) {
  const std::string name = bare_name(program.words[0]);
  const std::filesystem::path path = host.programs_folder() / name;
  const auto shipped = std::ranges::find(program.plan.files, name, &wire::ShippedFileT::name);
  std::string head;
  if (shipped != program.plan.files.end()) {
    head = shipped->contents.substr(0, kFirstLineBytes);
  } else if (folder_has(host, name)) {
    std::error_code error;
    if ((std::filesystem::status(path, error).permissions() & std::filesystem::perms::owner_exec) ==
        std::filesystem::perms::none) {
      return fail(Errc::unsupported, "the {} {} is not executable; run chmod +x {}", program.role, name, path.string());
    }
    std::ifstream file(path, std::ios::binary);
    head = read_up_to(file, kFirstLineBytes);
  }
  const std::string fault = first_line_fault(name, head);
  if (fault.empty()) return {};
  return fail(Errc::unsupported, "the {} {} {}", program.role, name, fault);
}

void note_versions(const ProgramHost& host, wire::ProgramPlanT& plan) {
  for (const auto* words : {&plan.mapper, &plan.combiner, &plan.reducer}) {
    if (words->empty()) continue;
    if (auto version = version_of(host, plan, script_of(*words))) plan.versions.push_back(std::move(*version));
  }
}

Result<> check_version(const ProgramHost& host, const Program& program) {
  const std::string name = script_of(program.words);
  const std::optional<wire::ProgramVersionT> own = version_of(host, program.plan, name);
  const auto asked = std::ranges::find(program.plan.versions, name, &wire::ProgramVersionT::name);
  if (asked == program.plan.versions.end()) {
    if (!own) return {};
    return fail(Errc::unsupported,
                "the {} {} is in {}, but the node that was asked has none to compare it with; put it there too",
                program.role, name, host.programs_folder().string());
  }
  if (own && own->hash == asked->hash) return {};
  if (own && own->processor != asked->processor && own->processor != 0 && asked->processor != 0) return {};
  return fail(Errc::unsupported,
              "the {} {} differs from the one that the job began with on the node that was asked; put the same file "
              "in each node's programs folder",
              program.role, name);
}

}  // namespace gridfold::programs
