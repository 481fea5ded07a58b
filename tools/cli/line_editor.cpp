#include "tools/cli/line_editor.hpp"

#include <fcntl.h>
#include <histedit.h>
#include <sys/stat.h>

#include <clocale>

#include "schema/descriptor.hpp"

namespace gridfold::cli {
namespace {

constexpr int kRememberedEntries = 1000;

}  // namespace

LineEditor::LineEditor(std::filesystem::path history_file) : history_file_(std::move(history_file)) {
  std::setlocale(LC_CTYPE, "C.UTF-8");  // Queries are UTF-8, whatever the user's locale is.
  history_ = history_init();
  editor_ = el_init("gridfold", stdin, stderr, stderr);
  HistEvent event{};
  ::history(history_, &event, H_SETSIZE, kRememberedEntries);
  ::history(history_, &event, H_SETUNIQUE, 1);
  ::history(history_, &event, H_LOAD, history_file_.c_str());
  el_set(editor_, EL_EDITOR, "emacs");
  el_set(editor_, EL_SIGNAL, 1);
  el_set(editor_, EL_HIST, ::history, history_);
  el_set(editor_, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor_, EL_CLIENTDATA, &prompt_);
  el_set(
      editor_, EL_PROMPT, +[](EditLine* editor) {
        void* prompt = nullptr;
        el_get(editor, EL_CLIENTDATA, &prompt);
        return static_cast<std::string*>(prompt)->data();
      });
  el_source(editor_, nullptr);
}

LineEditor::~LineEditor() {
  el_end(editor_);
  history_end(history_);
}

std::optional<std::string> LineEditor::read(std::string prompt) {
  prompt_ = std::move(prompt);
  int count = 0;
  const char* line = el_gets(editor_, &count);
  return line != nullptr && count > 0 ? std::optional<std::string>(line) : std::nullopt;
}

void LineEditor::remember(const std::string& entry) {
  HistEvent event{};
  ::history(history_, &event, H_ENTER, entry.c_str());
  const Descriptor file(::open(history_file_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return;  // Such as a link to /dev/null.
  if (::fchmod(file.get(), S_IRUSR | S_IWUSR) == 0) ::history(history_, &event, H_SAVE, history_file_.c_str());
}

}  // namespace gridfold::cli
