// The file that a command runs: whether it can start, and whether two nodes have the same one.
#pragma once

#include "agent/programs/program.hpp"
#include "agent/programs/program_host.hpp"

namespace gridfold::programs {

// These give all the words after a script's name to the script, so `python3 mapper.py ...` runs nothing else.
[[nodiscard]] bool is_interpreter(std::string_view word);

[[nodiscard]] bool is_present(const std::filesystem::path& file);

// Whether an absolute path leads to a file in a sandbox too.
[[nodiscard]] bool is_system_file(const std::string& path);

// Without a leading "./".
[[nodiscard]] std::string bare_name(const std::string& word);

// Errc::unsupported, with the cure, where the first word is a file of the job or the node that cannot start as it is.
[[nodiscard]] Result<> check_startable(const ProgramHost& host, const Program& program);

// Notes in the plan which versions of its programs the node that was asked has in its folder.
void note_versions(const ProgramHost& host, wire::ProgramPlanT& plan);

// Errc::unsupported unless this node has that version too. Executables for two kinds of processor cannot be compared.
[[nodiscard]] Result<> check_version(const ProgramHost& host, const Program& program);

}  // namespace gridfold::programs
