#include "tools/cli/sql_shell.hpp"

#include <unistd.h>

#include <array>
#include <cstdlib>

#include "agent/ingest/input.hpp"
#include "agent/ingest/names.hpp"
#include "schema/letter_case.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/interruption.hpp"
#include "tools/cli/line_editor.hpp"
#include "tools/cli/statements.hpp"

namespace gridfold::cli {
namespace {

using RunStatement = std::function<Result<>(const std::string& statement)>;

Result<> run_script(const RunStatement& run) {
  Statements statements;
  std::array<char, 4096> buffer{};
  Result<> done;  // A closed pipe is no failure in the last statement.
  for (bool first = true, more = true; more; first = false) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(STDIN_FILENO, buffer.data(), buffer.size()));
    if (count < 0) return fail_errno("cannot read the script");
    const std::string_view text(buffer.data(), static_cast<std::size_t>(count));
    statements.add(first ? without_byte_order_mark(text) : text);
    more = count > 0;
    while (const auto statement = more ? statements.next() : statements.take_rest()) {
      if (!done)
        return fail(Errc::io, "{}, so nothing from line {} on was run", done.error().message, statements.line());
      done = run(*statement);
      if (done || is_closed_output(done.error())) continue;
      done.error().message.insert(0, fmt::format("in the statement from line {}: ", statements.line()));
      return done;
    }
  }
  return done;
}

bool is_farewell(std::string_view line) {
  const std::string word = lower_case(line.substr(0, line.find_last_not_of("; \r\n") + 1));
  return !word.empty() && is_among(word, "exit quit .exit .quit \\q");
}

Result<> run_shell(const RunStatement& run) {
  const char* home = std::getenv("HOME");
  LineEditor editor(home != nullptr ? std::filesystem::path(home) / ".gridfold_history" : "");
  catch_interruptions();
  tell("End a statement with ; and try SHOW TABLES; first. Ctrl-C cancels, and Ctrl-D leaves.");
  for (Statements statements;;) {
    const bool continues = statements.is_in_statement();
    const std::optional<std::string> line = editor.read(continues ? "     ...> " : "gridfold> ");
    if (!line) tell(" ");
    if (line ? !continues && is_farewell(*line) : !is_interrupted()) return {};
    statements.add(line.value_or(""));
    while (const auto statement = is_interrupted() ? std::nullopt : statements.next()) {
      editor.remember(*statement);
      const Result<> done = run(*statement);
      if (!done && is_closed_output(done.error())) return done;
      if (!done) tell(done.error().message);
    }
    if (take_ctrl_c()) statements = {};
    GRIDFOLD_TRY(check_interruption());
  }
}

}  // namespace

Result<> run_statements(const RunStatement& run) {
  Result<> outcome = ::isatty(STDIN_FILENO) != 0 ? run_shell(run) : run_script(run);
  end_if_interrupted();
  return outcome;
}

}  // namespace gridfold::cli
