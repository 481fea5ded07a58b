#include "tools/field/profiles.hpp"

#include "tests/support/support.hpp"

namespace gridfold::field {
namespace {

TEST_CASE("every profile loads, is built in, and has copies on unless its link is metered") {
  std::size_t files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(PROFILES_FOLDER)) {
    INFO(entry.path().string());
    const Profile profile = test::must(load_profile(entry.path()));
    CHECK(test::must(load_profile(entry.path().stem())).text == profile.text);
    CHECK(profile.config.table("made_later").copies == (profile.config.monthly_mb == 0 ? 2 : 1));
    ++files;
  }
  CHECK(files == 4);
  CHECK(profile_names().size() == files);
}

TEST_CASE("what a profile shows in comments is valid too") {
  for (const std::string& name : profile_names()) {
    std::string text = test::must(load_profile(name)).text;
    const std::size_t size = text.size();
    for (std::size_t at = text.find("\n# "); at != std::string::npos; at = text.find("\n# ", at + 1)) {
      if (text[at + 3] == '[' || text.compare(text.find(' ', at + 3), 3, " = ") == 0) text.erase(at + 1, 2);
    }
    CHECK(text.size() < size);
    test::must(parse_config(name, text));
  }
}

TEST_CASE("a profile keeps its lines when a node takes its name and address") {
  for (const std::string& name : profile_names()) {
    Profile profile = test::must(load_profile(name));
    profile.config.name = "a";
    profile.config.site = "north";
    profile.config.listen = "0.0.0.0:9";
    profile.config.monthly_mb = 77;
    const std::string text = config_text(profile.config, profile.text);
    CHECK((test::must(parse_config(name, text)) == profile.config));
    CHECK(text.starts_with(profile.text.substr(0, profile.text.find("# name"))));
    CHECK(text.ends_with(profile.text.substr(profile.text.find("[limits]"))));
  }
}

}  // namespace
}  // namespace gridfold::field
