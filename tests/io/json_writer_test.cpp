#include "io/json_writer.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <vector>

namespace bochner::test {
namespace {

TEST(JsonWriter, MatchesTheJsonLibraryInCompactAndIndentedForm) {
  const std::string text = "a \"b\"\\\n\xC3\xA9\xFF";
  const std::vector<int> indices = {1, 2};
  const nlohmann::ordered_json expected = {{"text", text},
                                           {"integral", -3.0},
                                           {"small", 1.5e-300},
                                           {"infinite", nullptr},
                                           {"absent", nullptr},
                                           {"seed", UINT64_MAX},
                                           {"empty", nlohmann::json::array()},
                                           {"list", {{{"odd", true}}, {{"odd", false}}}}};
  for (const std::optional<int> depth : {std::optional<int>(), std::optional(0)}) {
    JsonWriter json(depth);
    const auto add_parity = [&](int index) { json.add("odd", index % 2 == 1); };
    const std::string actual = json.format_object([&] {
      json.add("text", text);
      json.add("integral", -3.0);
      json.add("small", 1.5e-300);
      json.add("infinite", HUGE_VAL);
      json.add("absent", std::optional<double>());
      json.add("seed", UINT64_MAX);
      json.add_objects("empty", std::vector<int>(), add_parity);
      json.add_objects("list", indices, add_parity);
    });
    EXPECT_EQ(actual,
              expected.dump(depth ? 2 : -1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
}

}  // namespace
}  // namespace bochner::test
